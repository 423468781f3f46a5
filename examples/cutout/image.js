// Reads, resizes and writes images, as a canvas would in a page.
import { chmodSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { PNG } from "pngjs";
import { imageToTensor } from "tensorlane/vision";

/**
 * Rows of pixels, each with the same number of channels.
 * @template [Data=ArrayLike<number>]
 * @typedef {{ data: Data, width: number, height: number }} Image
 */

/**
 * @param {string} path a JPEG or a PNG
 * @returns {Promise<Image<Uint8Array>>} upright, in sRGB with an alpha
 */
export async function readImage(path) {
  const { data, shape } = await imageToTensor(path, { dtype: "uint8", shape: [-1, -1, 4] });
  return { data, width: shape[1], height: shape[0] };
}

/**
 * Writes a PNG. A failure leaves an existing file as it was.
 * @param {string} path
 * @param {Image<Uint8Array>} image in RGBA
 */
export function writePng(path, { data, width, height }) {
  const earlier = statSync(path, { throwIfNoEntry: false });
  const file = PNG.sync.write(Object.assign(new PNG(), { data: Buffer.from(data), width, height }));
  // A device or a pipe has no contents to keep.
  if (earlier && !earlier.isFile()) return writeFileSync(path, file);
  const destination = earlier ? realpathSync(path) : path;
  const draft = `${destination}.${process.pid}.part`;
  try {
    writeFileSync(draft, file);
    if (earlier) chmodSync(draft, earlier.mode);
    renameSync(draft, destination);
  } finally {
    rmSync(draft, { force: true });
  }
}

/**
 * For each pixel along an axis of size `to`, gives its two neighbours on an axis of size `from`, and the second
 * neighbour's weight.
 * @param {number} from
 * @param {number} to
 */
function neighbours(from, to) {
  return Array.from({ length: to }, (_, index) => {
    const position = Math.min(Math.max(((index + 0.5) * from) / to - 0.5, 0), from - 1);
    return [Math.floor(position), Math.ceil(position), position % 1];
  });
}

/**
 * Resizes with bilinear interpolation.
 * @param {Image} image
 * @param {number} width
 * @param {number} height
 */
export function resample(image, width, height) {
  const channels = image.data.length / (image.width * image.height);
  /** @type {(y: number, x: number, channel: number) => number} */
  const at = (y, x, channel) => image.data[(y * image.width + x) * channels + channel];
  const columns = neighbours(image.width, width);
  const result = new Float32Array(width * height * channels);
  let index = 0;
  for (const [top, bottom, down] of neighbours(image.height, height)) {
    for (const [left, right, across] of columns) {
      for (let channel = 0; channel < channels; channel++) {
        const upper = at(top, left, channel) * (1 - across) + at(top, right, channel) * across;
        const lower = at(bottom, left, channel) * (1 - across) + at(bottom, right, channel) * across;
        result[index++] = upper * (1 - down) + lower * down;
      }
    }
  }
  return result;
}
