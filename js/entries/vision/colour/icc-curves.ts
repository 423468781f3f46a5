// Reads the numbers and the curves of an ICC profile. Each reader throws a RangeError if its data is damaged.
import { at } from "../../../util/values.js";
import { textOf, viewOf } from "../segments.js";
import type { Curve } from "./srgb.js";

export const clamped = (value: number): number => (value > 0 ? Math.min(value, 1) : 0);

/** Reads a signed fixed-point number with 16 bits of fraction. */
export const fixedAt = (bytes: Uint8Array, offset: number): number => viewOf(bytes).getInt32(offset) / 2 ** 16;

/** Reads `count` unsigned samples of `size` bytes each, as numbers from 0 to 1. */
export function samplesAt(bytes: Uint8Array, offset: number, count: number, size: number): Float32Array {
  if (count < 2 || (size !== 1 && size !== 2) || offset + count * size > bytes.length) throw new RangeError();
  const view = viewOf(bytes);
  return new Float32Array(count).map((_zero, index) =>
    size === 1 ? view.getUint8(offset + index) / 0xff : view.getUint16(offset + 2 * index) / 0xffff,
  );
}

export function sampledCurve(samples: Float32Array): Curve {
  return (value) => {
    const position = clamped(value) * (samples.length - 1);
    const [low, high] = [at(samples, Math.floor(position)), at(samples, Math.ceil(position))];
    return low + (high - low) * (position % 1);
  };
}

/** The number of parameters of each type of parametric curve. */
const PARAMETER_COUNTS = [1, 3, 4, 5, 7];

function parametricCurve(type: number, [gamma = 1, a = 1, b = 0, c = 0, d = 0, e = 0, f = 0]: number[]): Curve {
  const power = (x: number) => Math.max(a * x + b, 0) ** gamma;
  return type <= 2 ? (x) => power(x) + c : (x) => (x >= d ? power(x) + e : c * x + f);
}

/** Reads the curve that the bytes start with, and gives its length in bytes too. */
export function readCurve(bytes: Uint8Array): { curve: Curve; length: number } {
  const [kind, view] = [textOf(bytes, 0, 4), viewOf(bytes)];
  if (kind === "curv") {
    const count = view.getUint32(8);
    const curve =
      count > 1
        ? sampledCurve(samplesAt(bytes, 12, count, 2))
        : parametricCurve(0, count === 1 ? [view.getUint16(12) / 256] : []);
    return { curve, length: 12 + 2 * count };
  }
  const type = view.getUint16(8);
  const count = PARAMETER_COUNTS[type];
  if (kind !== "para" || count === undefined) throw new RangeError();
  const parameters = Array.from({ length: count }, (_item, index) => fixedAt(bytes, 12 + 4 * index));
  return { curve: parametricCurve(type, parameters), length: 12 + 4 * count };
}
