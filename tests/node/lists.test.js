// What the converted models of the differential suite cannot show of TensorFlow's lists: long loops, and failures.
import { fileURLToPath } from "node:url";
import { expect, test } from "@jest/globals";
import { encode } from "flatbuffers/mjs/flexbuffers.js";
import { loadModel } from "tensorlane";
import { failure, statisticsOf, withModel } from "../support/expectations.js";
import { Op, writeModel } from "../support/tflite.js";

const VARIANT = 14;
const WASM = { backend: "wasm" };
const converted = (name) => fileURLToPath(new URL(`../peers/programs/models/${name}.flex.tflite`, import.meta.url));
const integers = (shape, ...values) => ({ dtype: "int32", shape, data: Int32Array.from(values) });
const list = { dtype: VARIANT, shape: [] };
const flex = (name, inputs, outputs, node = "") => ({
  op: `Flex${name}`,
  inputs,
  outputs,
  // Without the number, the encoder would write a typed list, which converters do not.
  customOptions: encode([name, node, 0]),
});

/** Reserves a list, sets its item 0 to `first` and its item `at` to `second`, and stacks it. */
function setTwice(length, { node, outputs = [9, 10], operators = [] } = {}) {
  return writeModel({
    tensors: [
      { name: "first", shape: [-1] },
      { name: "second", shape: [-1] },
      { name: "at", dtype: "int32", shape: [] },
      ...[integers([1], -1), integers([], length), integers([], 0), list, list, list],
      { name: "y", shape: [-1, -1] },
      { name: "pattern", dtype: "int32", shape: [1] },
    ],
    inputs: [0, 1, 2],
    outputs,
    operators: [
      flex("TensorListReserve", [3, 4], [6]),
      flex("TensorListElementShape", [6], [10]),
      flex("TensorListSetItem", [6, 5, 0], [7], node),
      flex("TensorListSetItem", [7, 2, 1], [8]),
      flex("TensorListStack", [8, 3], [9]),
      ...operators,
    ],
  });
}

const vector = (values) => ({ data: Float32Array.from(values), shape: [values.length] });
const given = (first, second, at) => ({ first: vector(first), second: vector(second), at: Int32Array.of(at) });

test("a loop of 50,000 steps sets its items without a stage for each", () =>
  withModel(converted("tensorflow_running_sums"), WASM, async (model) => {
    const steps = 50_000;
    const outputs = await model.run({ data: new Float32Array(steps * 3).fill(1), shape: [steps, 1, 3] });
    expect(Object.values(outputs)[0].data.findIndex((sum, i) => sum !== Math.floor(i / 3) + 1)).toBe(-1);
    expect(statisticsOf(model).stages).toBeLessThan(20);
  }));

test("a recurrent layer has the same stages for 10 steps as for 1,000", async () => {
  const stagesFor = (steps) =>
    withModel(converted("keras_stacked"), WASM, async (model) => {
      await model.run({ data: new Float32Array(steps * 3), shape: [1, steps, 3] });
      return statisticsOf(model).stages;
    });
  expect(await stagesFor(1000)).toBe(await stagesFor(10));
});

test("an item that is not set is zeros, and a size that is not known is -1", () =>
  withModel(setTwice(3), WASM, async (model) => {
    const { y, pattern } = await model.run(given([1, 2], [3, 4], 2));
    expect([y.shape, [...y.data], [...pattern.data]]).toEqual([[3, 2], [1, 2, 0, 0, 3, 4], [-1]]);
  }));

test.each([
  [3, 3],
  [3, -1],
  [1, 1],
])("a list of %d has no item %d", (length, at) =>
  withModel(setTwice(length), WASM, (model) => failure("invalid-input", () => model.run(given([1], [2], at)))),
);

test("items of two shapes are refused", () =>
  withModel(setTwice(3), WASM, async (model) => {
    expect(await failure("invalid-input", () => model.run(given([1, 2], [3], 1)))).toMatch(/must have one shape/);
  }));

test.each([
  ["as an output", { outputs: [8] }],
  ["as an operand of an ordinary operator", { operators: [{ op: Op.NEG, inputs: [8], outputs: [9] }] }],
])("a list is refused %s", async (_name, changes) => {
  expect(await failure("unsupported-operator", () => loadModel(setTwice(3, changes)))).toContain("VARIANT");
});

test("a NodeDef that is cut off is an invalid model", () =>
  failure("invalid-model", () => loadModel(setTwice(3, { node: "\x2a\x20" }))));
