// Makes an input of any type from a pattern.
import { quantize } from "tensorlane";
import { lengthOf } from "../tensors.js";

const FREE_SIZE = 16;
const MOST_GENERATED = 2 ** 24;

const ARRAYS = {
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

/**
 * Hashes an integer to a signed one of 32 bits, with MurmurHash3's final mix. Neighbours' hashes are not correlated,
 * so their sequence is white noise.
 * @param {number} bits
 */
function scramble(bits) {
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return bits ^ (bits >>> 16);
}

/** Each pattern gives a value from -1 to 1, and the same one every time. */
const PATTERNS = {
  wave: (index, length) => Math.sin((2 * Math.PI * (index + 0.5)) / Math.min(Math.max(length, 8), 64)),
  noise: (index) => scramble(index + 1) / 2 ** 31,
  zeros: () => 0,
};

/**
 * Floats and quantized integers follow the pattern. Other integers may be indices or sizes, so they are zeros.
 * @param {import("tensorlane").TensorInfo} info
 * @param {keyof typeof PATTERNS} pattern
 */
export function generate(info, pattern) {
  const { dtype, name, quantization } = info;
  const shape = (info.shape ?? [1]).map((size, axis) => (size >= 0 ? size : axis === 0 ? 1 : FREE_SIZE));
  const length = lengthOf(shape);
  if (length > MOST_GENERATED)
    throw new Error(`The input "${name}" has ${length} values. The demo generates up to ${MOST_GENERATED}.`);
  if (dtype === "string") return { shape, data: Array(length).fill("text") };
  if (!quantization && dtype !== "float32" && dtype !== "float64") {
    return { shape, data: new ARRAYS[dtype](dtype.startsWith("complex") ? 2 * length : length) };
  }
  const values = new Float32Array(length).map((_, index) => PATTERNS[pattern](index, length));
  return { shape, data: dtype === "float64" ? Float64Array.from(values) : quantize(values, { ...info, shape }) };
}
