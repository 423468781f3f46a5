// The forms of a segmenter's output. tests/corpus/tasks.test.js has real models, beside MediaPipe.
import { expect, test } from "@jest/globals";
import { segment } from "tensorlane/vision";
import { failure, withModel } from "../support/expectations.js";
import { pixelInput, plainImage, plantedTflite, rounded, segmenterMetadata } from "../support/planted.js";
import { seeded } from "../support/random.js";

const planted = (shape, data, { notes, quantization, ...rest } = {}) =>
  plantedTflite(pixelInput(8, 4), [{ name: "map", shape, data, notes, ...quantization }], rest);
const run = (file, options, image = plainImage(8, 2)) =>
  withModel(file, {}, (model) => segment(model, image, { layout: "nhwc", ...options }));
const refusal = (code, file, options) => failure(code, () => run(file, options));
const topRow = (values) => rounded([...values.subarray(0, 8)]);
const twice = (type, ...row) => type.from([...row, ...row]);

test.each([
  [[1, 2, 4], twice(BigInt64Array, 0n, 15n, 255n, 1n)],
  [[1, 2, 4, 1], twice(Int32Array, 0, 15, 255, 1)],
  [[1, 1, 2, 4], twice(Uint8Array, 0, 15, 255, 1)],
  [[2, 4], twice(Float32Array, 0, 15, 255, 1)],
])("a map of classes of the shape %j is never blended", async (shape, data) => {
  const { classes, scores, ...rest } = await run(planted(shape, data));
  expect(rest).toEqual({ width: 8, height: 2 });
  expect([...classes]).toEqual(twice(Array, 0, 0, 15, 15, 255, 255, 1, 1));
  expect(topRow(scores(15))).toEqual([0, 0, 1, 1, 0, 0, 0, 0]);
});

const MASK = twice(Float32Array, 0.2, 1, 0.4, 0);
const SUBJECT = [0.2, 0.4, 0.8, 0.85, 0.55, 0.3, 0.1, 0];

test("one mask has a background and a subject", async () => {
  const file = planted([1, 2, 4, 1], MASK, { notes: { labels: "labels.txt" }, files: { "labels.txt": "selfie\n" } });
  const { classes, scores, labels } = await run(file);
  expect(labels).toEqual(["background", "selfie"]);
  expect(topRow(classes)).toEqual([0, 0, 1, 1, 1, 0, 0, 0]);
  expect(topRow(scores(1))).toEqual(SUBJECT);
  expect(topRow(scores(0))).toEqual(rounded(SUBJECT.map((score) => 1 - score)));
  expect(await failure("invalid-input", () => scores(2))).toMatch(/from 0 to 1, not 2/);
});

test("a mask's threshold is the caller's, or else the model's", async () => {
  const file = planted([1, 1, 2, 4], MASK, { notes: { minScore: 0.7 } });
  expect(topRow((await run(file)).classes)).toEqual([0, 0, 1, 1, 0, 0, 0, 0]);
  expect(topRow((await run(file, { threshold: 0.25 })).classes)).toEqual([0, 1, 1, 1, 1, 1, 0, 0]);
});

test("a quantized mask is not a map of classes", async () => {
  const file = planted([1, 2, 4], twice(Uint8Array, 51, 255, 102, 0), { quantization: { scale: 1 / 255 } });
  expect(topRow((await run(file)).scores(1))).toEqual(SUBJECT);
});

test("logits need an activation, from the metadata or the caller", async () => {
  const logits = MASK.map((score) => Math.min(Math.max(Math.log(score / (1 - score)), -20), 20));
  const [bare, declared] = [undefined, segmenterMetadata("sigmoid")].map((custom) =>
    planted([1, 2, 4], logits, { custom }),
  );
  expect(await refusal("invalid-option", bare)).toMatch(/Pass activation: "sigmoid"/);
  expect(topRow((await run(bare, { activation: "sigmoid" })).scores(1))).toEqual(SUBJECT);
  expect(topRow((await run(declared)).scores(1))).toEqual(SUBJECT);
  expect((await run(bare, { activation: "none" })).scores(1)[7]).toBe(-20);
});

test("the classes of several channels need no activation, but their scores do", async () => {
  const logits = Float32Array.from({ length: 24 }, (_, at) => Math.log([1, 6, 3][at % 3]));
  const bare = await run(planted([1, 2, 4, 3], logits));
  expect(topRow(bare.classes)).toEqual(Array(8).fill(1));
  expect(await failure("invalid-option", () => bare.scores(2))).toMatch(/Pass activation: "softmax"/);
  const declared = planted([1, 2, 4, 3], logits, { custom: segmenterMetadata("softmax") });
  expect((await run(declared)).scores(2)[5]).toBeCloseTo(0.3);
  expect((await run(declared, { activation: "sigmoid" })).scores(2)[5]).toBeCloseTo(0.75);
});

test("a letterbox's bars are cut off, and what a cover hides has the class 0 and no score", async () => {
  const file = planted(
    [1, 4, 8],
    Int32Array.from({ length: 32 }, (_, cell) => cell + 1),
  );
  expect([...(await run(file, { fit: "letterbox" }, plainImage(2, 4))).classes]).toEqual([
    4, 5, 12, 13, 20, 21, 28, 29,
  ]);
  const { classes, scores } = await run(file, { fit: "cover" }, plainImage(12, 4));
  expect([...classes.subarray(0, 12)]).toEqual([0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 0, 0]);
  expect(scores(0).some(Boolean)).toBe(false);
});

test("random maps agree with plain bilinear interpolation at every pixel", async () => {
  const random = seeded(1);
  for (let round = 0; round < 60; round++) {
    const [columns, rows, channels] = [random.int(7, 12), random.int(7, 12), random.int(1, 3)];
    const [width, height, isFirst] = [random.int(1, 50), random.int(1, 50), random.chance(0.5)];
    const waves = Array.from({ length: channels }, () => [random.real(-1, 1), random.real(-1, 1), random.real(0, 6)]);
    const valueAt = (x, y, channel) =>
      Math.fround(0.5 + Math.sin(waves[channel][0] * x + waves[channel][1] * y + waves[channel][2]) / 2);
    const data = new Float32Array(columns * rows * channels).map((_, at) => {
      const [cell, channel] = isFirst
        ? [at % (columns * rows), Math.floor(at / (columns * rows))]
        : [Math.floor(at / channels), at % channels];
      return valueAt(cell % columns, Math.floor(cell / columns), channel);
    });
    const shape = isFirst ? [1, channels, rows, columns] : [1, rows, columns, channels];
    const file = plantedTflite(pixelInput(2 * columns, 2 * rows), [{ name: "map", shape, data }]);
    const { classes, scores } = await run(file, {}, plainImage(width, height));

    const place = (pixel, pixels, cells) => Math.min(Math.max(((pixel + 0.5) * cells) / pixels - 0.5, 0), cells - 1);
    const expected = Array.from(classes, (_, pixel) => {
      const [x, y] = [place(pixel % width, width, columns), place(Math.floor(pixel / width), height, rows)];
      const along = (at, read) => read(Math.floor(at)) * (1 - (at % 1)) + read(Math.ceil(at)) * (at % 1);
      const values = waves.map((_wave, channel) =>
        along(y, (row) => along(x, (column) => valueAt(column, row, channel))),
      );
      return channels === 1 ? [1 - values[0], values[0]] : values;
    });
    expect([...classes]).toEqual(expected.map((values) => values.indexOf(Math.max(...values))));
    expect(Math.max(...scores(1).map((score, pixel) => Math.abs(score - expected[pixel][1])))).toBeLessThan(1e-6);
  }
});

test.each([[[1, 2, 4]], [[2, 4]], [[1, 2, 4, 1]], [[1, 1, 2, 4]]])(
  "one channel of the shape %j is the same in either outputLayout",
  async (shape) => {
    for (const outputLayout of ["nhwc", "nchw"])
      expect(topRow((await run(planted(shape, MASK), { outputLayout })).scores(1))).toEqual(SUBJECT);
  },
);

test("a shape that may have its classes last or first needs labels or outputLayout", async () => {
  const data = Float32Array.from({ length: 48 }, (_, at) => Number(at % 3 === 2));
  const file = plantedTflite(pixelInput(16, 16), [{ name: "map", shape: [1, 4, 4, 3], data }]);
  expect(await refusal("invalid-option", file)).toMatch(/Pass outputLayout/);
  for (const options of [{ outputLayout: "nhwc" }, { labels: ["a", "b", "c"] }])
    expect(topRow((await run(file, options)).classes)).toEqual(Array(8).fill(2));
});

test("what is not a map, has too many classes or lacks labels is refused", async () => {
  expect(await refusal("invalid-input", planted([1, 10], new Float32Array(10)))).toMatch(/not a map/);
  expect(await refusal("invalid-input", planted([1, 100, 4], new Float32Array(400)))).toMatch(/not a map/);
  expect(await refusal("invalid-input", planted([1, 2, 4], new Int32Array(8).fill(-1)))).toMatch(
    /-1, which is not a class/,
  );
  expect(await refusal("limit-exceeded", planted([1, 2, 4], new Int32Array(8).fill(256)))).toMatch(/256/);
  expect(await refusal("limit-exceeded", planted([1, 2, 4, 257], new Float32Array(2056)))).toMatch(/256/);
  const classes = planted([1, 2, 4], new Int32Array(8).fill(2));
  expect(await refusal("invalid-option", classes, { labels: ["a", "b"] })).toMatch(/2 labels for 3 classes/);
  expect(await refusal("invalid-option", classes, { threshold: 0.5 })).toMatch(/single mask/);
  const two = plantedTflite(
    pixelInput(8, 4),
    ["a", "b"].map((name) => ({ name, shape: [1, 2, 4], data: MASK })),
  );
  expect(await refusal("invalid-option", two)).toMatch(/"output" must name the masks/);
  expect(topRow((await run(two, { output: "b" })).scores(1))).toEqual(SUBJECT);
  await expect(run(classes, { signal: AbortSignal.abort("stop") })).rejects.toBe("stop");
});
