// Image files with the pixels that they show, from draw_images.py.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

const document = JSON.parse(gunzipSync(readFileSync(new URL("images.json.gz", import.meta.url))), (key, value) =>
  key === "file" || key === "rgb" ? new Uint8Array(Buffer.from(value, "base64")) : value,
);

/** Each is `{ name, file, width, height, rgb, tolerance }`, where `rgb` is the upright image on white. */
export const { portable: PORTABLE_IMAGES, browserOnly: BROWSER_IMAGES } = document;

/** `{ file, results }`, where each result is `{ width, height, values }`, from Pillow's bilinear filter. */
export const RESIZED = document.resized;

/** Large files in the same form, whose `rgb` is Pillow's bilinear resize of the whole image to `width` by `height`. */
export const LARGE_IMAGES = document.reduced;

export const imageNamed = (name) => [...PORTABLE_IMAGES, ...BROWSER_IMAGES].find((image) => image.name === name);

/** An input that takes an image's RGB pixels as they are, at any size. */
export const ANY_SIZE = { dtype: "uint8", shape: [-1, -1, 3] };

export function largestDifference(found, expected) {
  if (found.length !== expected.length) return Infinity;
  return Array.from(found).reduce((most, value, index) => Math.max(most, Math.abs(value - expected[index])), 0);
}
