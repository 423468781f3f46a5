// Rotates or flips an image as its EXIF data says, as browsers do by themselves.
import type { Size } from "../limits.js";
import { takeBytes } from "../sampling/buffers.js";
import { textOf, viewOf } from "../segments.js";
import type { Stored } from "./instance.js";

export interface Box extends Size {
  readonly x: number;
  readonly y: number;
}

const ORIENTATION_TAG = 0x0112;
const ENTRY_BYTES = 12;

/** Gives 1, which is upright, if the data is damaged or has no orientation. */
export function orientationOf(exif: Uint8Array = new Uint8Array()): number {
  const view = viewOf(exif);
  const isLittleEndian = textOf(exif, 0, 2) === "II";
  const directory = exif.length < 8 ? Infinity : view.getUint32(4, isLittleEndian);
  if (directory + 2 > exif.length) return 1;
  const end = Math.min(directory + 2 + ENTRY_BYTES * view.getUint16(directory, isLittleEndian), exif.length);
  for (let entry = directory + 2; entry + ENTRY_BYTES <= end; entry += ENTRY_BYTES) {
    const value = view.getUint16(entry + 8, isLittleEndian);
    if (view.getUint16(entry, isLittleEndian) === ORIENTATION_TAG && value >= 1 && value <= 8) return value;
  }
  return 1;
}

const isTransposed = (orientation: number) => orientation >= 5;

export function uprightSize({ width, height }: Size, orientation: number): Size {
  return isTransposed(orientation) ? { width: height, height: width } : { width, height };
}

/** A column of the stored image is read in runs of this many pixels, whose rows then stay in the cache. */
const RUN = 64;

/** Gives an upright copy. */
export function upright(stored: Stored, orientation: number): Size & { data: Uint8Array; box: Box } {
  const { pixels } = stored;
  const { width, height } = uprightSize(stored, orientation);
  const covered = uprightSize({ width: stored.right, height: stored.bottom }, orientation);

  // The steps through the stored pixels that lead rightwards and downwards in the upright image.
  const alongRow = [2, 3, 7, 8].includes(orientation) ? -1 : 1;
  const alongColumn = [3, 4, 6, 7].includes(orientation) ? -stored.width : stored.width;
  const [right, down] = isTransposed(orientation) ? [alongColumn, alongRow] : [alongRow, alongColumn];
  const box = { x: right < 0 ? width - covered.width : 0, y: down < 0 ? height - covered.height : 0, ...covered };
  const data = takeBytes(pixels.byteLength);
  const target = new Uint32Array(data.buffer);
  if (orientation === 1) {
    target.set(pixels);
    return { data, width, height, box };
  }

  const corner = Math.max(-right, 0) * (width - 1) + Math.max(-down, 0) * (height - 1);
  const run = isTransposed(orientation) ? RUN : width;
  for (let start = 0; start < width; start += run) {
    const end = Math.min(start + run, width);
    for (let y = 0; y < height; y++) {
      for (let x = start; x < end; x++) target[y * width + x] = pixels[corner + y * down + x * right] as number;
    }
  }
  return { data, width, height, box };
}
