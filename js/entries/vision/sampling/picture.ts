// An image's pixels as they are stored, which is how the kernels read them.
import type { Size } from "../limits.js";
import type { RawImage } from "../types.js";
import { type Affine, IDENTITY } from "./affine.js";

export type Plane = readonly [offset: number, rowBytes: number, pixelBytes: number];

/** The four columns of an affine map from a pixel's three stored values to red, green and blue. */
export type ColourMatrix = readonly (readonly [red: number, green: number, blue: number])[];

/** Its width and height are those of the upright image, in whose pixels every result is given. */
export interface Picture extends Size {
  readonly data: Uint8Array;
  /** One plane has whole pixels. Three have luma, and chroma at half its width and height. */
  readonly planes: readonly Plane[];
  readonly matrix?: ColourMatrix | undefined;
  /** Whether each pixel's fourth byte is an alpha, which is not premultiplied. */
  readonly hasAlpha: boolean;
  /** A frame may be stored sideways, and a file may have been decoded at a smaller size. */
  readonly stored: Size;
  readonly toStored: Affine;
}

/** Takes RGBA or RGB. */
export function pictureOf({ data, width, height }: RawImage): Picture {
  const channels = data.length / (width * height);
  return {
    width,
    height,
    data: new Uint8Array(data.buffer, data.byteOffset, data.length),
    planes: [[0, channels * width, channels]],
    hasAlpha: channels === 4,
    stored: { width, height },
    toStored: IDENTITY,
  };
}
