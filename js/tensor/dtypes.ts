import type { DType, TensorData, TensorInfo } from "../types.js";

export type NumericType = Exclude<DType, "string">;

/** The array that holds each type's elements. */
export const ARRAYS: {
  [T in NumericType]: {
    name: string;
    BYTES_PER_ELEMENT: number;
    new (source: ArrayBuffer, offset?: number, length?: number): TensorData[T];
  };
} = {
  bool: Uint8Array,
  bfloat16: Uint16Array,
  complex64: Float32Array,
  complex128: Float64Array,
  float16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
  int4: Int8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint4: Uint8Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
};

/** The least and the greatest value of each type that is quantized. */
export const RANGES = {
  int4: [-8, 7],
  uint4: [0, 15],
  int8: [-128, 127],
  uint8: [0, 255],
  int16: [-32768, 32767],
  uint16: [0, 65535],
} as const;

/** How many of an array's items make one element. */
export function itemsPerElement(dtype: DType): number {
  return dtype.startsWith("complex") ? 2 : 1;
}

export function elementCount(shape: readonly number[]): number {
  return shape.reduce((count, size) => count * size, 1);
}

/** Writes a type for a message, as in `float32[1,3]`. */
export function typeText({ dtype, shape }: Pick<TensorInfo, "dtype" | "shape">): string {
  return `${dtype}[${shape?.join() ?? "..."}]`;
}

/** Whether a shape fits a pattern. A size of -1 matches any size, and a null pattern matches any shape. */
export function matches(pattern: readonly number[] | null, shape: readonly number[]): boolean {
  if (!pattern) return true;
  return pattern.length === shape.length && pattern.every((size, axis) => size < 0 || size === shape[axis]);
}
