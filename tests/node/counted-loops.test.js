import { describe, expect, test } from "@jest/globals";
import { COUNTED, errorOf, onnxLoop, UNCOUNTED, whileLoop } from "../support/counted-loops.js";
import { failure, statisticsOf, withModel } from "../support/expectations.js";

const WASM = { backend: "wasm" };
const TOLERANCE = 1e-5;

/** Runs the loop twice, and gives the number of stages that took. */
const check = (loop, options) =>
  withModel(loop.file, options, async (model) => {
    expect(await errorOf(model, loop)).toBeLessThan(TOLERANCE);
    const before = (await statisticsOf(model)).stages;
    expect(await errorOf(model, loop)).toBeLessThan(TOLERANCE);
    return { before, after: (await statisticsOf(model)).stages };
  });

describe("a counted loop is part of its stage", () => {
  test.each(COUNTED)("%s", async (_name, loop) => {
    // An ONNX model with a free size is also lowered once while it loads.
    expect((await check(loop, WASM)).after).toBeLessThanOrEqual(2);
    await check(loop, { backend: "reference" });
  });

  test("of 3,000 steps, on two threads", async () => {
    expect((await check(whileLoop({ length: 3000 }), { ...WASM, threads: 2 })).after).toBe(1);
  });

  test("a new length packs no weights", async () => {
    const [short, long] = [onnxLoop({ length: 4 }), onnxLoop({ length: 9 })];
    await withModel(short.file, WASM, async (model) => {
      expect(await errorOf(model, short)).toBeLessThan(TOLERANCE);
      const { packings } = await statisticsOf(model);
      expect(await errorOf(model, long)).toBeLessThan(TOLERANCE);
      expect((await statisticsOf(model)).packings).toBe(packings);
    });
  });
});

describe("any other loop is left to the step machine", () => {
  test.each(UNCOUNTED)("%s", async (_name, loop) => {
    expect((await check(loop, WASM)).after).toBeGreaterThan(2);
  });

  test("which compiles the write of a row once", async () => {
    const stages = async (length) => (await check(whileLoop({ length, isLive: true }), WASM)).after;
    expect(await stages(70)).toBe(await stages(3));
  });

  test.each([
    ["reads", { length: 4, end: 5, rows: 5 }, /WHILE.*GATHER.*index 4/],
    ["slices", { length: 4, end: 5, rows: 5, isSliced: true }, /WHILE.*STRIDED_SLICE.*index 4/],
    ["writes", { length: 5, rows: 4 }, /WHILE.*CONCATENATION.*index 4/],
  ])("which reports a step that %s out of range", async (_name, sizes, message) => {
    const { file, inputs } = whileLoop(sizes);
    await withModel(file, WASM, async (model) => {
      expect(await failure("invalid-input", () => model.run(inputs))).toMatch(message);
    });
  });

  test("which can abort an endless one that constants count", () => {
    const { file, inputs } = whileLoop({ length: 2, first: 1, stride: 0, end: 0 });
    return withModel(file, { worker: true }, (model) =>
      expect(model.run(inputs, { signal: AbortSignal.timeout(20) })).rejects.toMatchObject({ name: "TimeoutError" }),
    );
  });
});
