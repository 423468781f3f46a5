// Reads any numeric tensor as numbers.

/** @param {readonly number[]} shape */
export const lengthOf = (shape) => shape.reduce((product, size) => product * size, 1);

/** @param {number} bits */
function fromFloat16(bits) {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024];
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
}

/**
 * @param {import("tensorlane").Tensor} tensor of any type but string
 * @returns {ArrayLike<number> & Pick<Float64Array, "every" | "slice">}
 */
export function valuesOf({ dtype, data }) {
  if (dtype === "float16") return Float32Array.from(data, fromFloat16);
  if (dtype === "bfloat16") return new Float32Array(Uint32Array.from(data, (bits) => bits << 16).buffer);
  return dtype.endsWith("int64") ? Float64Array.from(data, Number) : data;
}
