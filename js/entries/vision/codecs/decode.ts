// Decodes an image file with codecs.wasm, no larger than its use needs. It uses nothing of Node's, and never waits.
import { badInput } from "../../shared/errors.js";
import { wrapped } from "../errors.js";
import type { ImageFile } from "../header.js";
import { checkSize, type Size } from "../limits.js";
import { FORMATS } from "./formats.js";
import { withCodecs } from "./instance.js";
import { type Box, orientationOf, upright, uprightSize } from "./orientation.js";

export interface Decoded extends Size {
  /** RGBA that is not premultiplied, upright and in sRGB. It is the caller's own. */
  data: Uint8Array;
  /** The upright image's own size. */
  full: Size;
  /** Where the whole image lies among the pixels of `data`. It covers only a part of a pixel at an edge. */
  box: Box;
}

/** A reduction leaves the resize at least this much to shrink, so that the result stays within a level or two. */
const LEAST_SHRINKAGE = 3;

function reductionFor(format: string, shrinkage: number, isConverted: boolean): number {
  const most = Math.floor(shrinkage / LEAST_SHRINKAGE);
  if (format === "JPEG") return [8, 4, 2].find((reduction) => reduction <= most) ?? 1;
  // Colours are converted afterwards, and a blend of a drawing's saturated colours would not convert as they do.
  return most > 1 && !isConverted ? Math.min(most, 64) : 1;
}

/**
 * `shrinkage` gives the factor by which the caller is going to shrink the upright image, along the axis that it shrinks
 * less. With 1, the image has its full size.
 */
export function decodeFile(module: WebAssembly.Module, file: ImageFile, shrinkage: (upright: Size) => number): Decoded {
  const { bytes, name, format = "" } = file;
  const known = FORMATS[format];
  if (!known) {
    if (!format) throw badInput(`${name} is not a JPEG, PNG, WebP, GIF or BMP file`);
    const advice = "Convert it, or pass RGBA pixels";
    throw badInput(`${name} is ${format}, and in Node only JPEG, PNG, WebP, GIF and BMP are decoded. ${advice}`);
  }
  try {
    return withCodecs(module, (codecs) => {
      const { convert, exif } = known.describe(bytes, codecs);
      const orientation = orientationOf(exif);
      let full: Size;
      return codecs.decode(known.decoder, bytes, {
        plan(size) {
          checkSize(name, size);
          full = uprightSize(size, orientation);
          return reductionFor(format, shrinkage(full), convert !== undefined);
        },
        take(stored) {
          const image = upright(stored, orientation);
          convert?.(image.data);
          return { ...image, full };
        },
      });
    });
  } catch (cause) {
    throw wrapped("invalid-input", `${name} cannot be decoded as ${format}`, cause);
  }
}
