// Reads, resizes and writes images, as a canvas would in a page.
import { readFileSync, writeFileSync } from "node:fs";
import jpeg from "jpeg-js";
import { PNG } from "pngjs";

/**
 * Rows of pixels, each with the same number of channels.
 * @template [Data=ArrayLike<number>]
 * @typedef {{ data: Data, width: number, height: number }} Image
 */

/**
 * @param {string} path a JPEG or a PNG
 * @returns {Image<Buffer>} in RGBA
 */
export function readImage(path) {
  const bytes = readFileSync(path);
  if (bytes.toString("hex", 0, 2) === "ffd8") return jpeg.decode(bytes);
  if (bytes.toString("latin1", 1, 4) === "PNG") return PNG.sync.read(bytes);
  throw new Error(`${path} is neither a JPEG nor a PNG`);
}

/**
 * @param {string} path
 * @param {Image<Buffer>} image in RGBA
 */
export function writePng(path, { data, width, height }) {
  writeFileSync(path, PNG.sync.write(Object.assign(new PNG(), { data, width, height })));
}

/**
 * For each pixel along an axis of size `to`: its two neighbours on one of size `from`, and the second's weight.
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
