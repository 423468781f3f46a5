// Decodes an image file with codecs.wasm, no larger than its use needs. It uses nothing of Node's, and never waits.
import { badInput } from "../../shared/errors.js";
import { wrapped } from "../errors.js";
import type { ImageFile } from "../header.js";
import { checkSize, type Size } from "../limits.js";
import { FORMATS } from "./formats.js";
import { withCodecs } from "./instance.js";
import { type Box, orientationOf, upright, uprightSize } from "./orientation.js";

/** This holds the pixels and a decoder's own copies of them, such as a progressive JPEG's coefficients. */
const MOST_BYTES_PER_PIXEL = 20;

export interface Decoded extends Size {
  /** RGBA that is not premultiplied, upright and in sRGB. It is the caller's own. */
  data: Uint8Array;
  /** The upright image's own size. */
  full: Size;
  /** Where the whole image lies among the pixels of `data`. A reduced JPEG may cover only a part of a pixel at an edge. */
  box: Box;
}

/** A reduction leaves the resize this much to shrink. The result is then within two levels of that from the full size. */
const LEAST_LEFT = 6;

/** Halving a JPEG saves most of its time and memory, which is worth a third or fourth level in one value of 10,000. */
const LEAST_LEFT_BY_HALVING = 3.75;

function reductionFor(format: string, shrinkage: number, isConverted: boolean): number {
  const most = Math.floor(shrinkage / LEAST_LEFT);
  if (format === "JPEG") return most >= 8 ? 8 : most >= 4 ? 4 : shrinkage >= 2 * LEAST_LEFT_BY_HALVING ? 2 : 1;
  // Colours are converted afterwards, and a blend of a drawing's saturated colours would not convert as they do.
  return most > 1 && !isConverted ? most : 1;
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
  const { width = Infinity, height = Infinity } = file.size ?? {};
  try {
    return withCodecs(module, 2 * bytes.length + (MOST_BYTES_PER_PIXEL * width * height || Infinity), (codecs) => {
      const { conversion, exif } = known.describe(bytes, codecs);
      const orientation = orientationOf(exif);
      let full: Size;
      return codecs.decode(known.decoder, bytes, {
        conversion,
        plan(size) {
          checkSize(name, size);
          full = uprightSize(size, orientation);
          const factor = Math.min(shrinkage(full), size.width, size.height);
          return reductionFor(format, factor, conversion !== undefined);
        },
        take: (stored) => ({ ...upright(stored, orientation), full }),
      });
    });
  } catch (cause) {
    throw wrapped("invalid-input", `${name} cannot be decoded as ${format}`, cause);
  }
}
