// Converts pixels to sRGB, which is what a model is given from every source.
import type { RawImage } from "../types.js";

export type Triple<T = number> = readonly [T, T, T];
/** A list of rows. */
export type Matrix = Triple<Triple>;
/** A transfer function, which takes a number from 0 to 1. */
export type Curve = (value: number) => number;

/** Converts RGBA pixels to sRGB, in place. */
export type Conversion = (data: Uint8Array) => void;

/** Converts a stored sRGB value to linear light. */
export const srgbCurve: Curve = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);

/** Converts linear light to a pixel value. What sRGB cannot show is clipped, as in browsers. */
export function levelOf(light: number): number {
  return Math.round(
    255 * (light <= 0.0031308 ? 12.92 * Math.max(light, 0) : 1.055 * Math.min(light, 1) ** (1 / 2.4) - 0.055),
  );
}

/**
 * Linear light is tabulated in this many steps. Near black, where the table is coarsest, five steps make one pixel
 * value.
 */
const STEPS = 2 ** 14;

let levelsByStep: Uint8Array | undefined;

/** The curves lead to linear light, and the matrix leads from there to sRGB's primaries. */
export function toSrgb(data: Uint8Array, curves: Triple<Curve>, matrix: Matrix): void {
  const tableOf = (curve: Curve) => Float32Array.from({ length: 256 }, (_item, level) => STEPS * curve(level / 255));
  const [reds, greens, blues] = [tableOf(curves[0]), tableOf(curves[1]), tableOf(curves[2])];
  const levels = (levelsByStep ??= Uint8Array.from({ length: STEPS + 1 }, (_item, step) => levelOf(step / STEPS)));
  const level = (light: number) => levels[light > 0 ? (light < STEPS ? (light + 0.5) | 0 : STEPS) : 0] as number;
  const [[a, b, c], [d, e, f], [g, h, i]] = matrix;
  for (let index = 0; index < data.length; index += 4) {
    const red = reds[data[index] as number] as number;
    const green = greens[data[index + 1] as number] as number;
    const blue = blues[data[index + 2] as number] as number;
    data[index] = level(a * red + b * green + c * blue);
    data[index + 1] = level(d * red + e * green + f * blue);
    data[index + 2] = level(g * red + h * green + i * blue);
  }
}

const FROM_DISPLAY_P3: Matrix = [
  [1.22494, -0.22494, 0],
  [-0.042057, 1.042057, 0],
  [-0.019638, -0.078636, 1.098274],
];

/** Converts to sRGB from the `colorSpace` of an `ImageData`. */
export function fromColorSpace(image: RawImage): RawImage {
  if (image.colorSpace !== "display-p3") return image;
  const data = new Uint8Array(image.data);
  toSrgb(data, [srgbCurve, srgbCurve, srgbCurve], FROM_DISPLAY_P3);
  return { data, width: image.width, height: image.height };
}
