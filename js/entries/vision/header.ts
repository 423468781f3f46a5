// Tells an image file's format and size from its first bytes, so that a huge one is never decoded.
import { imageKindOf } from "../shared/files/kinds.js";
import type { Size } from "./limits.js";
import { jpegFrame, textOf, viewOf } from "./segments.js";

export interface ImageFile {
  bytes: Uint8Array;
  /** The name by which messages refer to the file. */
  name: string;
  /** The format's name, such as "JPEG", if it is a known one. */
  format: string | undefined;
  /** The size that its header gives. */
  size: Size | undefined;
}

/** Throws a RangeError if the file is cut off. */
type SizeReader = (view: DataView, bytes: Uint8Array) => Size | undefined;

const png: SizeReader = (view) => ({ width: view.getUint32(16), height: view.getUint32(20) });

/** Some encoders leave the size at zero, and the first frame then gives it. */
const gif: SizeReader = (view) => {
  const [width, height] = [view.getUint16(6, true), view.getUint16(8, true)];
  return width > 0 && height > 0 ? { width, height } : undefined;
};

const jpeg: SizeReader = (_view, bytes) => {
  const frame = jpegFrame(bytes);
  return frame && { width: viewOf(frame.body).getUint16(3), height: viewOf(frame.body).getUint16(1) };
};

const bmp: SizeReader = (view) =>
  view.getUint32(14, true) === 12
    ? { width: view.getUint16(18, true), height: view.getUint16(20, true) }
    : { width: view.getInt32(18, true), height: Math.abs(view.getInt32(22, true)) };

const webp: SizeReader = (view, bytes) => {
  switch (textOf(bytes, 12, 16)) {
    case "VP8 ":
      return { width: view.getUint16(26, true) & 0x3fff, height: view.getUint16(28, true) & 0x3fff };
    case "VP8L": {
      const bits = view.getUint32(21, true);
      return { width: (bits & 0x3fff) + 1, height: ((bits >> 14) & 0x3fff) + 1 };
    }
    case "VP8X":
      return { width: (view.getUint32(23, true) >>> 8) + 1, height: (view.getUint32(26, true) >>> 8) + 1 };
  }
  return undefined;
};

/** Tiles and thumbnails have sizes too. The largest is the image's. */
const heif: SizeReader = (view, bytes) => {
  const boxes = textOf(bytes, 0, 16_384).matchAll(/\0\0\0.ispe\0\0\0\0/gs);
  const sizes = [...boxes].map(({ index }) => ({
    width: view.getUint32(index + 12),
    height: view.getUint32(index + 16),
  }));
  return sizes.sort((a, b) => b.width * b.height - a.width * a.height)[0];
};

/** By the names that `imageKindOf` gives. */
const SIZE_READERS: Record<string, SizeReader> = {
  JPEG: jpeg,
  PNG: png,
  GIF: gif,
  WebP: webp,
  BMP: bmp,
  AVIF: heif,
  HEIC: heif,
};

/** The format or the size is missing if the bytes do not give it. */
export function readHeader(bytes: Uint8Array): Pick<ImageFile, "format" | "size"> {
  const format = imageKindOf(bytes);
  try {
    return { format, size: SIZE_READERS[format ?? ""]?.(viewOf(bytes), bytes) };
  } catch {
    // The decoder will say that the file is cut off.
    return { format, size: undefined };
  }
}
