// Resizes with a triangle filter that widens as the image shrinks, so that every pixel counts. A canvas would be
// faster, but each browser filters in its own way, and Node has none.
import { at } from "../../util/values.js";
import type { Size } from "./limits.js";
import type { RawImage } from "./types.js";

/** The weights of the source's pixels from `start` on. They add up to 1. */
interface Taps {
  start: number;
  weights: Float64Array;
}

function tapsAlong(from: number, to: number): Taps[] {
  const step = from / to;
  const radius = Math.max(step, 1);
  return Array.from({ length: to }, (_, index) => {
    const centre = (index + 0.5) * step - 0.5;
    const start = Math.max(Math.floor(centre - radius) + 1, 0);
    const weights = new Float64Array(Math.min(Math.ceil(centre + radius), from) - start);
    let total = 0;
    for (let tap = 0; tap < weights.length; tap++) {
      const weight = radius - Math.abs(start + tap - centre);
      weights[tap] = weight;
      total += weight;
    }
    return { start, weights: weights.map((weight) => weight / total) };
  });
}

// The two loops below run for every pixel, so they index directly: `at` sees all kinds of array, which makes it slow.

function blendRows({ data }: RawImage, { start, weights }: Taps, sums: Float64Array): void {
  sums.fill(0);
  const { length } = sums;
  for (let tap = 0; tap < weights.length; tap++) {
    const weight = at(weights, tap) / 255;
    for (let to = 0, from = (start + tap) * length; to < length; to += 4, from += 4) {
      const share = weight * (data[from + 3] as number);
      (sums[to] as number) += share * (data[from] as number);
      (sums[to + 1] as number) += share * (data[from + 1] as number);
      (sums[to + 2] as number) += share * (data[from + 2] as number);
      (sums[to + 3] as number) += share;
    }
  }
}

function blendColumns(sums: Float64Array, columns: readonly Taps[], row: Float64Array): void {
  let to = 0;
  for (const { start, weights } of columns) {
    let red = 0;
    let green = 0;
    let blue = 0;
    let alpha = 0;
    for (let tap = 0, from = 4 * start; tap < weights.length; tap++, from += 4) {
      const weight = weights[tap] as number;
      red += weight * (sums[from] as number);
      green += weight * (sums[from + 1] as number);
      blue += weight * (sums[from + 2] as number);
      alpha += weight * (sums[from + 3] as number);
    }
    row[to++] = red;
    row[to++] = green;
    row[to++] = blue;
    row[to++] = alpha;
  }
}

/**
 * Yields the rows of the resized image, each in the same array. Alpha is from 0 to 1, and the colours are premultiplied
 * by it, so that those of transparent pixels do not bleed.
 */
export function* resizedRows(image: RawImage, { width, height }: Size): Generator<Float64Array> {
  const columns = tapsAlong(image.width, width);
  const sums = new Float64Array(4 * image.width);
  const row = new Float64Array(4 * width);
  for (const taps of tapsAlong(image.height, height)) {
    blendRows(image, taps, sums);
    blendColumns(sums, columns, row);
    yield row;
  }
}
