// With `worker: true`, an image is prepared in the worker.
import { afterEach, expect, jest, test } from "@jest/globals";
import { configure, loadModel } from "tensorlane";
import { classify, segment } from "tensorlane/vision";
import { failure, withModel } from "../support/expectations.js";
import { imageNamed } from "../support/images.js";
import { elementwise, Op, writeModel } from "../support/tflite.js";

/** Its scores are the three channels of an image's average colour. */
const CHANNELS = writeModel(elementwise(Op.RELU, ["x"], { shape: [1, 1, 1, 3], dtype: "uint8", scale: 0.5 }));
const OPTIONS = { layout: "nhwc", range: [0, 127.5] };
const IN_WORKER = { worker: true, threads: 1 };

const pixel = (...levels) => ({ data: Uint8Array.from(levels), width: 1, height: 1 });
const best = async (model, image, options) => (await classify(model, image, { ...OPTIONS, ...options }))[0];

afterEach(() => configure({ locateFile: undefined }));

test("pixels and files give what they do without a worker, and this thread makes no tensor", async () => {
  const images = [pixel(1, 90, 3), imageNamed("JPEG").file, new Blob([imageNamed("PNG, RGBA").file])];
  const classesOf = (model) => Promise.all(images.map((image) => classify(model, image, OPTIONS)));
  const expected = await withModel(CHANNELS, { threads: 1 }, classesOf);
  expect(expected[0][0]).toEqual({ index: 1, score: 45 });
  await withModel(CHANNELS, IN_WORKER, async (model) => {
    const run = jest.spyOn(model, "run");
    expect(await classesOf(model)).toEqual(expected);
    expect(run).not.toHaveBeenCalled();
  });
});

test("calls that overlap each keep the pixels that they were given", () =>
  withModel(CHANNELS, IN_WORKER, async (model) => {
    const image = pixel(0, 0, 0);
    for (let round = 0; round < 2; round++) {
      const calls = [2, 4, 6, 8].map((level) => (image.data.fill(level), best(model, image)));
      expect((await Promise.all(calls)).map(({ score }) => score)).toEqual([1, 2, 3, 4]);
    }
  }));

test("options may be a framework's proxies, which cannot be posted", () =>
  withModel(CHANNELS, IN_WORKER, async (model) => {
    const labels = new Proxy(["red", "green", "blue"], {});
    expect(await best(model, pixel(8, 2, 3), { labels })).toEqual({ index: 0, label: "red", score: 4 });
  }));

test("a segmenter's classes and scores come back from the worker", () =>
  withModel(writeModel(elementwise(Op.RELU, ["x"], { shape: [1, 2, 2, 3] })), IN_WORKER, async (model) => {
    const image = { data: Uint8Array.of(255, 0, 0, 0, 51, 0, 0, 0, 9, 0, 255, 0), width: 2, height: 2 };
    const run = jest.spyOn(model, "run");
    const { classes, scores } = await segment(model, image, { range: [0, 1] });
    expect([...classes]).toEqual([0, 1, 2, 1]);
    expect([...scores(1)]).toEqual([0, expect.closeTo(0.2), 0, 1]);
    expect(run).not.toHaveBeenCalled();
  }));

test("a damaged file and an abort leave the model working", () =>
  withModel(CHANNELS, IN_WORKER, async (model) => {
    const cut = imageNamed("PNG, RGB").file.subarray(0, -40);
    expect(await failure("invalid-input", () => best(model, cut))).toMatch(/cannot be decoded as PNG/);
    const controller = new AbortController();
    const aborted = best(model, pixel(1, 2, 3), { signal: controller.signal });
    controller.abort("not wanted");
    await expect(aborted).rejects.toBe("not wanted");
    expect(await best(model, pixel(8, 2, 3))).toEqual({ index: 0, score: 4 });
  }));

test("a model that has been disposed of says so", async () => {
  const model = await loadModel(CHANNELS, IN_WORKER);
  await model.dispose();
  await failure("disposed", () => best(model, pixel(1, 2, 3)));
});

test("where the worker's script for images is missing, this thread prepares them", async () => {
  configure({ locateFile: (name) => (name === "node.images.js" ? "missing.js" : undefined) });
  await withModel(CHANNELS, IN_WORKER, async (model) => {
    const run = jest.spyOn(model, "run");
    expect(await best(model, pixel(8, 2, 3))).toEqual({ index: 0, score: 4 });
    expect(run).toHaveBeenCalledTimes(1);
  });
});
