// The formats that Node decodes, and what each file says of its colours and its orientation.
import { joinBytes } from "../../../util/values.js";
import { readProfile } from "../colour/icc.js";
import { pngConversion } from "../colour/png-chunks.js";
import type { Conversion } from "../colour/srgb.js";
import { jpegFrame, jpegSegments, pngChunks, textOf, viewOf, webpChunks } from "../segments.js";
import type { Codecs, Decoder } from "./instance.js";

interface Description {
  /** It is missing for a file in sRGB. */
  conversion?: Conversion | undefined;
  exif?: Uint8Array | undefined;
}

export interface Format {
  decoder: Decoder;
  /** Throws for a kind of file that is not supported. */
  describe(bytes: Uint8Array, codecs: Codecs): Description;
}

const [PROGRESSIVE_FRAME, EXIF, ICC] = [0xc2, 0xe1, 0xe2];

function describeJpeg(bytes: Uint8Array): Description {
  const frame = jpegFrame(bytes);
  const [precision = 8, , , , , components] = frame?.body ?? [];
  if (frame && (frame.marker > PROGRESSIVE_FRAME || precision !== 8)) {
    throw new Error("lossless, arithmetic-coded and 12-bit files are not supported");
  }
  const bodies = (wanted: number, prefix: string) => {
    const found = [];
    for (const { marker, body } of jpegSegments(bytes)) {
      if (marker === wanted && textOf(body, 0, prefix.length) === prefix) found.push(body.subarray(prefix.length));
    }
    return found;
  };
  // A profile comes in parts, each after its number and their count.
  const parts = bodies(ICC, "ICC_PROFILE\0").sort(([a = 0], [b = 0]) => a - b);
  const samples = components === 1 ? "GRAY" : components === 4 ? "CMYK" : "RGB ";
  return {
    conversion: readProfile(joinBytes(parts.map((part) => part.subarray(2))), samples)?.conversion,
    exif: bodies(EXIF, "Exif\0\0")[0],
  };
}

const [PNG_COLOUR_TYPE, PNG_GREY_TYPES] = [25, [0, 4]];

function describePng(bytes: Uint8Array, codecs: Codecs): Description {
  // Browsers ignore an orientation or a colour space that comes after the pixels.
  const leading = (wanted: string) => {
    for (const { type, body } of pngChunks(bytes)) {
      if (type === wanted) return body;
      if (type === "IDAT") break;
    }
    return undefined;
  };
  const isGrey = PNG_GREY_TYPES.includes(bytes[PNG_COLOUR_TYPE] ?? 0);
  return { conversion: pngConversion(leading, isGrey, (body) => codecs.inflateProfile(body)), exif: leading("eXIf") };
}

/** Its EXIF orientation is ignored, as it is by Chromium, so that a box lies on the picture that a page shows. */
function describeWebp(bytes: Uint8Array): Description {
  for (const { type, body } of webpChunks(bytes)) {
    if (type === "ICCP") return { conversion: readProfile(body, "RGB ")?.conversion };
  }
  return {};
}

/** Only the fifth version of the header, which starts at 14, can point to a profile. */
function describeBmp(bytes: Uint8Array): Description {
  const view = viewOf(bytes);
  if (bytes.length < 14 + 124 || view.getUint32(14, true) !== 124 || textOf(bytes, 70, 74) !== "DEBM") return {};
  const start = 14 + view.getUint32(126, true);
  return { conversion: readProfile(bytes.subarray(start, start + view.getUint32(130, true)), "RGB ")?.conversion };
}

/** By the names that `readHeader` gives. */
export const FORMATS: Partial<Record<string, Format>> = {
  JPEG: { decoder: "decode_jpeg", describe: describeJpeg },
  PNG: { decoder: "decode_png", describe: describePng },
  WebP: { decoder: "decode_webp", describe: describeWebp },
  GIF: { decoder: "decode_gif", describe: () => ({}) },
  BMP: { decoder: "decode_bmp", describe: describeBmp },
};
