// A tensor's elements as the numbers that they mean.
import { fromHalf, isHalf } from "../../tensor/halves.js";
import type { DType, Tensor } from "../../types.js";

export type Element = number | bigint | string;

/** An array as a file holds it, in row-major order. A complex number is two elements. */
export interface FileArray {
  /** The dtype is missing if the file does not give one. */
  dtype?: DType | undefined;
  shape: readonly number[];
  data: ArrayLike<Element>;
}

export const isFloating = (dtype: DType): boolean => /float|complex/.test(dtype);

export function elementsOf({ dtype, data }: Tensor): ArrayLike<Element> {
  return isHalf(dtype) ? Float32Array.from(data as Uint16Array, (bits) => fromHalf(dtype, bits)) : data;
}
