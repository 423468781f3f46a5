// The models and images that the examples are given.
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PNG } from "pngjs";
import { Op, SUM, writeModel } from "../support/tflite.js";

const GATHER_OPTIONS = 23;
const REDUCER_OPTIONS = 27;
const WHILE_OPTIONS = 93;
const KEEP_DIMS = { tag: REDUCER_OPTIONS, fields: [{ byte: 1 }] };
const SPREAD = 2 ** 18;
const ALONG_ROWS = { tag: GATHER_OPTIONS, fields: [{ int: 1 }] };

/** A model gets two pixels, since the shape of one would not tell whether its channels come first or last. */
const twoPixels = (name, channels) => ({ name, shape: [1, 2, 1, channels] });
const FIRST_ROW = { name: "rows", dtype: "int32", shape: [1], data: Int32Array.of(0) };

/** Its three scores are the red, green and blue of an image's first pixel. */
const COLOURS = writeModel({
  tensors: [twoPixels("image", 3), FIRST_ROW, { name: "scores", shape: [1, 1, 1, 3] }],
  inputs: [0],
  outputs: [2],
  operators: [{ op: Op.GATHER, inputs: [0, 1], outputs: [2], options: ALONG_ROWS }],
});

/**
 * `while (0 < x[0]) x = max(x + zeros)`: it passes a program's trial with a black image, and never finishes any other.
 * The body is costly, so that no test lasts until the limit on iterations ends the loop.
 */
const ENDLESS = writeModel(
  {
    tensors: [twoPixels("image", 1), twoPixels("scores", 1)],
    inputs: [0],
    outputs: [1],
    operators: [
      { op: Op.WHILE, inputs: [0], outputs: [1], options: { tag: WHILE_OPTIONS, fields: [{ int: 1 }, { int: 2 }] } },
    ],
  },
  {
    tensors: [
      twoPixels("x", 1),
      FIRST_ROW,
      { name: "first", shape: [1, 1, 1, 1] },
      { name: "zero", shape: [1], data: Float32Array.of(0) },
      { name: "again", dtype: "bool", shape: [1, 1, 1, 1] },
    ],
    inputs: [0],
    outputs: [4],
    operators: [
      { op: Op.GATHER, inputs: [0, 1], outputs: [2], options: ALONG_ROWS },
      { op: Op.LESS, inputs: [3, 2], outputs: [4] },
    ],
  },
  {
    tensors: [
      twoPixels("x", 1),
      { name: "zeros", shape: [1, 1, 1, SPREAD], data: new Float32Array(SPREAD) },
      twoPixels("spread", SPREAD),
      { name: "axes", dtype: "int32", shape: [1], data: Int32Array.of(3) },
      twoPixels("y", 1),
    ],
    inputs: [0],
    outputs: [4],
    operators: [
      { op: Op.ADD, inputs: [0, 1], outputs: [2] },
      { op: Op.REDUCE_MAX, inputs: [2, 3], outputs: [4], options: KEEP_DIMS },
    ],
  },
);

/** The option with which a score is a pixel value. */
export const RANGE = "--range=0,255";

/** A new folder with colours.tflite, endless.tflite, and sum.tflite, which is no classifier. */
export function folderOfModels() {
  const folder = mkdtempSync(join(tmpdir(), "tensorlane-examples-"));
  for (const [name, bytes] of Object.entries({ colours: COLOURS, endless: ENDLESS, sum: SUM })) {
    writeFileSync(join(folder, `${name}.tflite`), bytes);
  }
  return folder;
}

/**
 * A PNG of one colour, which differs for each `id`.
 * @param {number} id from 0 to 100
 */
export function image(id) {
  const png = new PNG({ width: 1, height: 1 });
  png.data.set([id, 250, 150, 255]);
  return PNG.sync.write(png);
}

/**
 * What colours.tflite makes of `image(id)`.
 * @param {number} id
 */
export const classesOf = (id) => [
  { index: 1, score: 250 },
  { index: 2, score: 150 },
  { index: 0, score: id },
];
