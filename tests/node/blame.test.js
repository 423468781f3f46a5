// An error's code says whether the file or the input is at fault, whenever the fault shows.
import { describe, expect, test } from "@jest/globals";
import { failure, withModel } from "../support/expectations.js";
import { elementwise, Op, writeModel } from "../support/tflite.js";

const ones = (...shape) => ({ shape, data: new Float32Array(shape.reduce((a, b) => a * b)).fill(1) });
const integers = (...values) => ({ dtype: "int32", shape: [values.length], data: Int32Array.from(values) });

/** The subgraph `y = op(x, operand)`. */
const applying = (op, x, operand) => ({
  tensors: [{ name: "x", ...x }, operand, { name: "y", ...x }],
  inputs: [0],
  outputs: [2],
  operators: [{ op, inputs: [0, 1], outputs: [2] }],
});

/** A file that negates `x` if `flag` is false, and otherwise calls `branch` on it. */
function branching(branch) {
  const { dtype, shape } = branch.tensors[0];
  const options = { tag: 92, fields: [{ int: 1 }, { int: 2 }] };
  const main = {
    tensors: [
      { name: "flag", dtype: "bool", shape: [] },
      { name: "x", dtype, shape },
      { name: "y", dtype, shape },
    ],
    inputs: [0, 1],
    outputs: [2],
    operators: [{ op: Op.IF, inputs: [0, 1], outputs: [2], options }],
  };
  return writeModel(main, branch, elementwise(Op.NEG, ["x"], { dtype, shape }));
}

const [FLOATS, INTS] = [{ shape: [2] }, { dtype: "int32", shape: [2] }];

describe.each([{ backend: "wasm" }, { backend: "reference" }, { worker: true }])("with %j", (options) => {
  const outcome = (code, file, inputs) => failure(code, () => withModel(file, options, (model) => model.run(inputs)));

  test.each([
    ["sizes that do not broadcast", applying(Op.ADD, FLOATS, ones(3)), /cannot broadcast/],
    ["types that do not mix", applying(Op.ADD, FLOATS, integers(1, 2)), /cannot mix/],
    ["a stored index out of range", applying(Op.GATHER, FLOATS, integers(0, 2)), /index 2 is out of range/],
    ["a stored divisor of 0", applying(Op.DIV, INTS, integers(1, 0)), /divided by 0/],
    ["a stored negative exponent", applying(Op.POW, INTS, integers(1, -1)), /negative power/],
  ])("a branch with %s is the file's fault, and the other branch runs", (_, branch, message) =>
    withModel(branching(branch), options, async (model) => {
      const x = (branch.tensors[0].dtype ? Int32Array : Float32Array).of(3, 4);
      expect(await failure("invalid-model", () => model.run([Uint8Array.of(1), x]))).toMatch(message);
      expect([...(await model.run([Uint8Array.of(0), x])).y.data]).toEqual([-3, -4]);
    }),
  );

  test.each([
    ["a sum", applying(Op.ADD, { shape: [-1, 2] }, ones(3)), /cannot broadcast/],
    ["a product", applying(Op.BATCH_MATMUL, { shape: [-1, 2] }, ones(3, 2)), /cannot multiply/],
    ["a concatenation", applying(Op.CONCATENATION, { shape: [-1, 2] }, ones(1, 3)), /cannot concatenate/],
    ["a sum of two types", applying(Op.ADD, { shape: [-1, 2] }, integers(1, 2)), /cannot mix/],
  ])("%s that no batch size could mend is the file's fault", async (_, subgraph, message) => {
    expect(await outcome("invalid-model", writeModel(subgraph), new Float32Array(8))).toMatch(message);
  });

  test.each([
    ["a sum", applying(Op.ADD, { shape: [1, -1] }, ones(3)), /cannot broadcast/],
    ["a product", applying(Op.BATCH_MATMUL, { shape: [1, -1] }, ones(3, 2)), /cannot multiply/],
    ["a stored index", applying(Op.GATHER, { shape: [-1] }, integers(2)), /index 2 is out of range/],
  ])("a free size that does not suit %s is the input's fault", (_, subgraph, message) =>
    withModel(writeModel(subgraph), options, async (model) => {
      expect(await failure("invalid-input", () => model.run(new Float32Array(2)))).toMatch(message);
      expect((await model.run(new Float32Array(3))).y.data.length).toBeGreaterThan(0);
    }),
  );

  test("a given divisor of 0 is the input's fault", async () => {
    const file = writeModel(elementwise(Op.DIV, ["a", "b"], INTS));
    expect(await outcome("invalid-input", file, [Int32Array.of(1, 2), Int32Array.of(1, 0)])).toMatch(/divided by 0/);
  });
});
