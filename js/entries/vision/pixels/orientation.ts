// Rotates or flips an image as its EXIF data says, as browsers do by themselves.
import { textOf, viewOf } from "../segments.js";
import type { RawImage } from "../types.js";

const ORIENTATION_TAG = 0x0112;
const ENTRY_BYTES = 12;

/** Gives 1, which is upright, if the data is damaged or has no orientation. */
function orientationOf(exif: Uint8Array): number {
  const view = viewOf(exif);
  const isLittleEndian = textOf(exif, 0, 2) === "II";
  const directory = exif.length < 8 ? Infinity : view.getUint32(4, isLittleEndian);
  if (directory + 2 > exif.length) return 1;
  const end = Math.min(directory + 2 + ENTRY_BYTES * view.getUint16(directory, isLittleEndian), exif.length);
  for (let entry = directory + 2; entry + ENTRY_BYTES <= end; entry += ENTRY_BYTES) {
    if (view.getUint16(entry, isLittleEndian) === ORIENTATION_TAG) return view.getUint16(entry + 8, isLittleEndian);
  }
  return 1;
}

export function upright(image: RawImage, exif: Uint8Array | undefined): RawImage {
  const orientation = exif ? orientationOf(exif) : 1;
  if (orientation < 2 || orientation > 8) return image;

  // The steps through the stored pixels that lead rightwards and downwards in the upright image.
  const alongRow = [2, 3, 7, 8].includes(orientation) ? -1 : 1;
  const alongColumn = [3, 4, 6, 7].includes(orientation) ? -image.width : image.width;
  const isTransposed = orientation >= 5;
  const [right, down] = isTransposed ? [alongColumn, alongRow] : [alongRow, alongColumn];
  const [width, height] = isTransposed ? [image.height, image.width] : [image.width, image.height];
  const corner = Math.max(-right, 0) * (width - 1) + Math.max(-down, 0) * (height - 1);

  const data = new Uint8Array(image.data.length);
  const [source, target] = [viewOf(image.data), viewOf(data)];
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      target.setUint32(4 * (y * width + x), source.getUint32(4 * (corner + y * down + x * right)));
    }
  }
  return { data, width, height };
}
