import { decode } from "jpeg-js";
import { readProfile } from "../colour/icc.js";
import { MAX_PIXELS } from "../limits.js";
import { jpegFrame, jpegSegments, textOf } from "../segments.js";
import type { RawImage } from "../types.js";
import { repaired } from "./jpeg-repair.js";
import { upright } from "./orientation.js";

const [PROGRESSIVE_FRAME, RESTART_INTERVAL, JFIF, EXIF, ICC, ADOBE] = [0xc2, 0xdd, 0xe0, 0xe1, 0xe2, 0xee];

/** The memory that jpeg-js counts for four components that are not subsampled, with room for partial blocks. */
const BYTES_PER_PIXEL = 30;

function bodyOf(bytes: Uint8Array, wanted: number, prefix: string): Uint8Array | undefined {
  for (const { marker, body } of jpegSegments(bytes)) {
    if (marker === wanted && textOf(body, 0, prefix.length) === prefix) return body.subarray(prefix.length);
  }
  return undefined;
}

/** A profile comes in parts, each after this name, its number and their count. */
function profileOf(bytes: Uint8Array): Uint8Array {
  const name = "ICC_PROFILE\0";
  const parts = [...jpegSegments(bytes)]
    .filter(({ marker, body }) => marker === ICC && textOf(body, 0, name.length) === name)
    .map(({ body }) => body.subarray(name.length))
    .sort(([a = 0], [b = 0]) => a - b);
  return Buffer.concat(parts.map((part) => part.subarray(2)));
}

/** jpeg-js takes any three components for YCbCr unless it is told. JFIF says that they are, whatever else the file says. */
function storesRgb(bytes: Uint8Array, frame: Uint8Array): boolean {
  if (frame[5] !== 3 || bodyOf(bytes, JFIF, "JFIF\0")) return false;
  const adobe = bodyOf(bytes, ADOBE, "Adobe");
  return adobe ? adobe[6] === 0 : /^R..G..B/s.test(textOf(frame, 6, 13));
}

export function decodeJpeg(bytes: Uint8Array): RawImage {
  const file = repaired(bytes);
  const frame = jpegFrame(bytes);
  if (!frame) throw new Error("it is damaged");
  if (frame.marker > PROGRESSIVE_FRAME || frame.body[0] !== 8) {
    throw new Error("lossless, arithmetic-coded and 12-bit files are not supported");
  }
  const components = frame.body[5];
  try {
    const image = decode(file, {
      useTArray: true,
      maxResolutionInMP: MAX_PIXELS / 1e6,
      maxMemoryUsageInMB: (MAX_PIXELS * BYTES_PER_PIXEL) / 2 ** 20,
      ...(storesRgb(bytes, frame.body) && { colorTransform: false }),
    });
    const convert = readProfile(profileOf(bytes), components === 1 ? "GRAY" : components === 4 ? "CMYK" : "RGB ");
    return upright(convert?.(image) ?? image, bodyOf(bytes, EXIF, "Exif\0\0"));
  } catch (cause) {
    // With subsampled colour, jpeg-js may read past the end of a short last interval.
    if (frame.marker !== PROGRESSIVE_FRAME || !bodyOf(bytes, RESTART_INTERVAL, "")) throw cause;
    const advice = "Save it without them, or pass RGBA pixels";
    throw new Error(`it is damaged, or progressive with restart markers that Node cannot follow. ${advice}`, { cause });
  }
}
