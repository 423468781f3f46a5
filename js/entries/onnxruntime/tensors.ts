// Converts between onnxruntime's tensors and Tensorlane's. They differ in float16, and in how they store 4-bit integers.
import { Tensor } from "onnxruntime-common";
import { quoted } from "../../errors.js";
import { elementCount, typeText } from "../../tensor/dtypes.js";
import type { DType, InputData, Tensor as Output, TensorInfo } from "../../types.js";
import { at, bytesOf, describeValue, kindOf } from "../../util/values.js";
import { badInput } from "../shared/errors.js";

export function hasTensorType(dtype: DType): dtype is Tensor.Type {
  return dtype !== "bfloat16" && !dtype.startsWith("complex");
}

/**
 * Makes `instanceof Tensor` hold for the tensors of any copy of onnxruntime-common, which all have the field
 * `dataLocation`. transformers.js makes its tensors with a copy of its own, and tests them against its runtime's class.
 */
export function recognizeOtherCopies(): void {
  Object.defineProperty(Tensor, Symbol.hasInstance, {
    value(this: object, value: unknown): boolean {
      if (this !== Tensor) return Function.prototype[Symbol.hasInstance].call(this, value);
      return typeof value === "object" && value !== null && "dataLocation" in value && "dims" in value;
    },
  });
}

/** Each byte has two elements, with the first in its low half. */
function unpackNibbles(bytes: Uint8Array, count: number, isSigned: boolean): InputData {
  const nibbles = Uint8Array.from({ length: Math.min(count, 2 * bytes.length) }, (_, index) => {
    return (at(bytes, index >> 1) >> (4 * (index & 1))) & 15;
  });
  return isSigned ? Int8Array.from(nibbles, (nibble) => (nibble ^ 8) - 8) : nibbles;
}

function packNibbles(values: Int8Array | Uint8Array): Uint8Array {
  return Uint8Array.from({ length: Math.ceil(values.length / 2) }, (_, index) => {
    return (at(values, 2 * index) & 15) | ((values[2 * index + 1] ?? 0) << 4);
  });
}

function dataOf({ type, data, dims }: Tensor): InputData {
  if (type === "int4" || type === "uint4")
    return unpackNibbles(data as Uint8Array, elementCount(dims), type === "int4");
  if (type !== "float16") return data;
  // A polyfill's Float16Array is no typed array, but has a buffer.
  const { buffer, byteOffset, length } = data as Uint16Array;
  return new Uint16Array(buffer, byteOffset, length);
}

/** As in onnxruntime-web, anything with a tensor's properties is a feed. */
export function toInput(info: TensorInfo, feed: unknown): { dtype: DType; data: InputData; shape: readonly number[] } {
  const tensor = Object(feed) as Tensor;
  if (!("data" in (tensor as object)) || kindOf(tensor.dims) !== "Array")
    throw badInput(`The input ${quoted(info.name)} must be a Tensor, not ${describeValue(feed)}`);
  // onnxruntime does not check the shape of a scalar input, and programs give it the default of `new Tensor`, which is [1].
  const isScalar = info.shape?.length === 0 && elementCount(tensor.dims) === 1;
  return { dtype: tensor.type, data: dataOf(tensor), shape: isScalar ? [] : tensor.dims };
}

export function toTensor({ dtype, data, shape }: Output): Tensor {
  const stored = dtype === "int4" || dtype === "uint4" ? packNibbles(data) : data;
  return new Tensor(dtype as Tensor.Type, stored, shape);
}

/** Copies an output into the tensor that the program has allocated for it, and gives that tensor. */
export function fillTensor(name: string, target: Tensor, output: Tensor): Tensor {
  const textOf = ({ type, dims }: Tensor) => typeText({ dtype: type, shape: dims });
  const [found, wanted] = [textOf(target), textOf(output)];
  if (found !== wanted)
    throw badInput(`The output ${quoted(name)} is ${wanted}, but its tensor in the fetches is ${found}`);
  const { data } = output;
  if (Array.isArray(data)) Object.assign(target.data, data);
  else bytesOf(target.data as Uint8Array).set(bytesOf(data));
  return target;
}
