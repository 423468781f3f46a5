// Converts between numbers and the bits of 16-bit floats, which is how tensors hold them.
import type { DType } from "../types.js";

/** The number of fraction bits in each type. Both have a sign bit, and the rest is the exponent. */
const FRACTION_BITS = { float16: 10, bfloat16: 7 };

type HalfType = keyof typeof FRACTION_BITS;

export const isHalf = (dtype: DType): dtype is HalfType => dtype in FRACTION_BITS;

function layoutOf(dtype: HalfType): { one: number; bias: number; infinity: number } {
  const one = 2 ** FRACTION_BITS[dtype];
  return { one, bias: 0x4000 / one - 1, infinity: 0x8000 - one };
}

export function fromHalf(dtype: HalfType, bits: number): number {
  const { one, bias, infinity } = layoutOf(dtype);
  const [sign, rest] = [bits & 0x8000 ? -1 : 1, bits & 0x7fff];
  if (rest >= infinity) return rest === infinity ? sign * Infinity : NaN;
  const exponent = Math.max(Math.floor(rest / one), 1);
  return sign * (rest / one - exponent + 1) * 2 ** (exponent - bias);
}

/** Rounds to the nearest, and to even on a tie. */
export function toHalf(dtype: HalfType, value: number): number {
  const { one, bias, infinity } = layoutOf(dtype);
  if (Number.isNaN(value)) return infinity + one / 2;
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const exponent = Math.min(Math.max(Math.floor(Math.log2(Math.abs(value))), 1 - bias), bias);
  const steps = (Math.abs(value) / 2 ** exponent) * one;
  const rounded = steps % 2 === 0.5 ? Math.floor(steps) : Math.round(steps);
  return sign | Math.min((exponent + bias - 1) * one + rounded, infinity);
}
