import type { DType, TensorData } from "./types.js";

/** The array that holds each type's elements. */
export const ARRAYS: { [T in DType]: { name: string; new (buffer: ArrayBuffer): TensorData[T] } } = {
  bool: Uint8Array,
  bfloat16: Uint16Array,
  float16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
};

export function elementCount(shape: readonly number[]): number {
  return shape.reduce((count, size) => count * size, 1);
}
