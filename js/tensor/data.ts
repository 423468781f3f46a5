import { TensorlaneError } from "../errors.js";
import type { DType, Tensor, TensorData } from "../types.js";
import { describeValue } from "../util/values.js";

/**
 * Gives a tensor's data as the array of a dtype, without a copy.
 * @throws {TensorlaneError} if the tensor has another dtype, or is missing because an output's name is wrong.
 */
export function dataOf<T extends DType>(tensor: Tensor | undefined, dtype: T): TensorData[T] {
  if (tensor?.dtype && tensor.dtype === dtype) return tensor.data as TensorData[T];
  const found = tensor?.dtype ?? describeValue(tensor);
  throw new TensorlaneError("invalid-input", `dataOf: the tensor is ${found}, not ${dtype}`);
}
