import { decode } from "jpeg-js";
import { MAX_PIXELS } from "../limits.js";
import { jpegFrame, jpegSegments, textOf } from "../segments.js";
import type { RawImage } from "../types.js";
import { upright } from "./orientation.js";

const [PROGRESSIVE_FRAME, EXIF, ADOBE] = [0xc2, 0xe1, 0xee];

/** What jpeg-js counts for four components that are not subsampled, with room for partial blocks. */
const BYTES_PER_PIXEL = 30;

function bodyOf(bytes: Uint8Array, wanted: number, prefix: string): Uint8Array | undefined {
  for (const { marker, body } of jpegSegments(bytes)) {
    if (marker === wanted && textOf(body, 0, prefix.length) === prefix) return body.subarray(prefix.length);
  }
  return undefined;
}

/** jpeg-js takes any three components for YCbCr unless it is told. */
function storesRgb(bytes: Uint8Array, frame: Uint8Array): boolean {
  if (frame[5] !== 3) return false;
  const adobe = bodyOf(bytes, ADOBE, "Adobe");
  return adobe ? adobe[6] === 0 : /^R..G..B/s.test(textOf(frame, 6, 13));
}

export function decodeJpeg(bytes: Uint8Array): RawImage {
  const frame = jpegFrame(bytes);
  if (!frame) throw new Error("it is cut off or damaged");
  if (frame.marker > PROGRESSIVE_FRAME || frame.body[0] !== 8) {
    throw new Error("lossless, arithmetic-coded and 12-bit files are not supported");
  }
  const image = decode(bytes, {
    useTArray: true,
    maxResolutionInMP: MAX_PIXELS / 1e6,
    maxMemoryUsageInMB: (MAX_PIXELS * BYTES_PER_PIXEL) / 2 ** 20,
    ...(storesRgb(bytes, frame.body) && { colorTransform: false }),
  });
  return upright(image, bodyOf(bytes, EXIF, "Exif\0\0"));
}
