// Converts pixels to sRGB, which is what a model is given from every source.
import type { RawImage } from "../types.js";

export type Triple<T = number> = readonly [T, T, T];
/** A list of rows. */
export type Matrix = Triple<Triple>;
/** A transfer function, which takes a number from 0 to 1. */
export type Curve = (value: number) => number;

/** The curves lead to linear light, and the matrix leads from there to sRGB's primaries. */
export interface RgbSpace {
  curves: Triple<Curve>;
  matrix: Matrix;
}

/** The way to sRGB. A function converts RGBA pixels in place. */
export type Conversion = RgbSpace | ((data: Uint8Array) => void);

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
export const STEPS = 2 ** 14;

let levels: Uint8Array | undefined;

/** The pixel value for each step of light, with both ends. */
export function levelsByStep(): Uint8Array {
  return (levels ??= Uint8Array.from({ length: STEPS + 1 }, (_item, step) => levelOf(step / STEPS)));
}

/** Converts to sRGB from the `colorSpace` of an `ImageData`. */
export function fromColorSpace(image: RawImage): RawImage {
  if (image.colorSpace !== "display-p3") return image;
  const lights = Float32Array.from({ length: 256 }, (_item, level) => STEPS * srgbCurve(level / 255));
  const table = levelsByStep();
  const level = (light: number) => table[light > 0 ? (light < STEPS ? (light + 0.5) | 0 : STEPS) : 0] as number;
  const data = new Uint8Array(image.data);
  for (let index = 0; index < data.length; index += 4) {
    const red = lights[data[index] as number] as number;
    const green = lights[data[index + 1] as number] as number;
    const blue = lights[data[index + 2] as number] as number;
    data[index] = level(1.22494 * red - 0.22494 * green);
    data[index + 1] = level(1.042057 * green - 0.042057 * red);
    data[index + 2] = level(1.098274 * blue - 0.019638 * red - 0.078636 * green);
  }
  return { data, width: image.width, height: image.height };
}
