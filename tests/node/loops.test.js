import { describe, expect, test } from "@jest/globals";
import { failure, withModel } from "../support/expectations.js";
import { Op, writeModel } from "../support/tflite.js";

const integer = (name, value) => ({
  name,
  dtype: "int32",
  shape: [],
  data: value !== undefined && Int32Array.of(value),
});
const loop = (condition, body, inputs, outputs) => ({
  op: Op.WHILE,
  inputs,
  outputs,
  options: { tag: 93, fields: [{ int: condition }, { int: body }] },
});
/** Each takes `i` and `end`. */
const graph = (tensors, operators, outputs) => ({
  tensors: [integer("i"), integer("end"), ...tensors],
  inputs: [0, 1],
  outputs,
  operators,
});
const MAIN = graph([integer("total"), integer("same")], [loop(1, 2, [0, 1], [2, 3])], [2]);
const IS_LESS = graph([{ dtype: "bool", shape: [] }], [{ op: Op.LESS, inputs: [0, 1], outputs: [2] }], [2]);
const adding = (step) =>
  graph([integer("step", step), integer("next")], [{ op: Op.ADD, inputs: [0, 2], outputs: [3] }], [3, 1]);

/** Counts `i` up to `end` in steps of `step`. */
const counter = (step) => writeModel(MAIN, IS_LESS, adding(step));
const ENDLESS = counter(0);

const countTo = async (model, end, options) =>
  (await model.run([Int32Array.of(0), Int32Array.of(end)], options)).total.data[0];

test("an endless loop is an error, after which the model runs again", () =>
  withModel(ENDLESS, { backend: "wasm" }, async (model) => {
    expect(await failure("limit-exceeded", () => countTo(model, 1))).toMatch(/WHILE.*1048576 iterations/);
    expect(await countTo(model, 0)).toBe(0);
  }));

test("each run has the whole limit", () =>
  withModel(counter(1), {}, async (model) => {
    for (const end of [2 ** 20, 600_000]) expect(await countTo(model, end)).toBe(end);
  }));

describe.each([{}, { worker: true }, { worker: true, backend: "reference" }])("with %j", (options) => {
  test("a loop within a loop goes on where it paused", () => {
    // Each turn of the outer loop counts to the next multiple of 7 that is 30,000 or more further.
    const stride = graph(
      [integer("stride", 30_000), integer("goal"), integer("reached"), integer("same")],
      [{ op: Op.ADD, inputs: [0, 2], outputs: [3] }, loop(1, 3, [0, 3], [4, 5])],
      [4, 1],
    );
    return withModel(writeModel(MAIN, IS_LESS, stride, adding(7)), { ...options, concurrency: 2 }, async (model) => {
      expect(await Promise.all([countTo(model, 300_000), countTo(model, 150_000)])).toEqual([300_020, 150_010]);
    });
  });

  test("an abort within a loop leaves the state as it was", () => {
    const cell = (name, shape, value) => ({ name, shape, data: value !== undefined && Float32Array.of(value) });
    const tensors = [cell("x", [1, 1, 1], 1), cell("one", [1, 1], 1), cell("zero", [1], 0)];
    tensors.push({ ...cell("sum", [1, 1]), isVariable: true }, cell("runs", [1, 1, 1]));
    const count = { op: Op.UNIDIRECTIONAL_SEQUENCE_RNN, inputs: [4, 5, 5, 6, 7], outputs: [8] };
    const main = graph([...MAIN.tensors.slice(2), ...tensors], [count, ...MAIN.operators], [8]);
    return withModel(writeModel(main, IS_LESS, adding(0)), options, async (model) => {
      const run = async (end, signal) =>
        (await model.run([Int32Array.of(0), Int32Array.of(end)], { signal })).runs.data[0];
      expect(await run(0)).toBe(1);
      await expect(run(1, AbortSignal.timeout(20))).rejects.toMatchObject({ name: "TimeoutError" });
      expect(await run(0)).toBe(2);
    });
  });

  test("many short loops can be aborted too", () => {
    const operators = Array(1000).fill(MAIN.operators[0]);
    return withModel(writeModel({ ...MAIN, operators }, IS_LESS, adding(1)), options, (model) =>
      expect(countTo(model, 1000, { signal: AbortSignal.timeout(20) })).rejects.toMatchObject({ name: "TimeoutError" }),
    );
  });

  test("an endless loop lets other runs by, and an abort ends it", () =>
    withModel(ENDLESS, options, async (model) => {
      const [other, controller, later] = [await model.fork(), new AbortController(), new AbortController()];
      const settled = [];
      const watch = (name, run) => run.catch((reason) => settled.push([name, reason]));
      // This one starts first, so it would reach the limit before the other did.
      const first = watch("first", countTo(other, 1, { signal: later.signal }));
      const second = watch("second", countTo(model, 1, { signal: controller.signal }));
      setTimeout(() => controller.abort("enough"), 20);
      await second;
      expect(await countTo(model, 0)).toBe(0);
      later.abort("done");
      await first;
      await other.dispose();
      expect(settled).toEqual([
        ["second", "enough"],
        ["first", "done"],
      ]);
    }));
});
