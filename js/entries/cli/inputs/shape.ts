// Decides the shape of an input.
import { elementCount, matches } from "../../../tensor/dtypes.js";
import type { TensorInfo } from "../../../types.js";

/** A flat list fills the input, and can decide one dynamic size. */
function unflatten(pattern: readonly number[], count: number): readonly number[] | undefined {
  const free = pattern.filter((size) => size < 0).length;
  const step = Math.abs(elementCount(pattern));
  if (free === 0) return count === step ? pattern : undefined;
  return free === 1 && count % step === 0 ? pattern.map((size) => (size < 0 ? count / step : size)) : undefined;
}

/**
 * Gives the shape in which an array fits an input, if it does. Axes of size 1 may be added or dropped at either end. An
 * equal number of elements is not enough, since that would mistake an image with its channels first for one with them
 * last.
 */
export function fitShape(pattern: TensorInfo["shape"], shape: readonly number[]): readonly number[] | undefined {
  if (!pattern || matches(pattern, shape)) return shape;
  const isReal = (size: number) => size !== 1;
  const core = shape.slice(Math.max(shape.findIndex(isReal), 0), shape.findLastIndex(isReal) + 1);
  for (let lead = pattern.length - core.length; lead >= 0; lead--) {
    const padded = pattern.map((_size, axis) => core[axis - lead] ?? 1);
    if (matches(pattern, padded)) return padded;
  }
  return shape.length === 1 ? unflatten(pattern, elementCount(shape)) : undefined;
}
