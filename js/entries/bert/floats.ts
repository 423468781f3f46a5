// Reads matrices of any float type, one row at a time.
import { fromHalf, isHalf } from "../../tensor/halves.js";
import type { Tensor } from "../../types.js";
import { at } from "../../util/values.js";

export type FloatTensor = Tensor<"float32" | "float64" | "float16" | "bfloat16">;

export function isFloats(tensor: Tensor): tensor is FloatTensor {
  return tensor.dtype.includes("float");
}

/** In a sandbox such as a test runner's, looking up a global takes far longer than calling these functions. */
const { abs, floor, max } = Math;

/** For each 16-bit float type, a table of the value of each bit pattern. */
const meanings: Record<string, Float32Array> = {};

/** The result may be a view of the matrix, so it must not be written to. */
export function rowOf({ dtype, data, shape }: FloatTensor, index: number): Float32Array {
  const length = at(shape, 1);
  const stored = data.subarray(index * length, (index + 1) * length);
  if (!isHalf(dtype)) return dtype === "float32" ? (stored as Float32Array) : new Float32Array(stored);
  const numbers = (meanings[dtype] ??= Float32Array.from({ length: 2 ** 16 }, (_, bits) => fromHalf(dtype, bits)));
  const row = new Float32Array(length);
  for (let i = 0; i < length; i++) row[i] = numbers[stored[i] ?? 0] ?? 0;
  return row;
}

/** Quantizes a matrix symmetrically, with a scale for each row that makes its largest magnitude 127. */
export function toInt8(matrix: FloatTensor): { weight: Tensor<"int8">; weight_scale: Tensor<"float32"> } {
  const [rows = 0, length = 0] = matrix.shape;
  const stored = new Int8Array(rows * length);
  const scales = new Float32Array(rows);
  for (let index = 0; index < rows; index++) {
    const row = rowOf(matrix, index);
    let largest = 0;
    for (let i = 0; i < length; i++) largest = max(largest, abs(row[i] ?? 0));
    const scale = (scales[index] = max(Math.fround(largest / 127), 2 ** -100));
    for (let i = 0; i < length; i++) stored[index * length + i] = floor((row[i] ?? 0) / scale + 0.5);
  }
  return {
    weight: { dtype: "int8", data: stored, shape: matrix.shape },
    weight_scale: { dtype: "float32", data: scales, shape: [rows, 1] },
  };
}
