// The passes between lowering and compiling also serve TFLite files.
import { expect, jest, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import * as webnn from "tensorlane/webnn";
import { statisticsOf, withModel } from "../support/expectations.js";
import { Op, writeModel } from "../support/tflite.js";

test("a network in NCHW is transposed only at its ends", async () => {
  const tensors = [{ name: "x", shape: [1, 2, 1, 3] }];
  const operators = [];
  const add = (tensor) => tensors.push({ name: `t${tensors.length}`, ...tensor }) - 1;
  const apply = (op, inputs, options) => {
    operators.push({ op, inputs, options, outputs: [add({ shape: [1] })] });
    return tensors.length - 1;
  };
  const transpose = (x, ...order) =>
    apply(Op.TRANSPOSE, [x, add({ dtype: "int32", shape: [4], data: Int32Array.from(order) })]);
  // Each layer makes the channels (a, b) into (a + b, a - b), and rectifies them.
  const filter = add({ shape: [2, 1, 1, 2], data: Float32Array.of(1, 1, 1, -1) });
  const unitStrides = { tag: 1, fields: [{ byte: 1 }, { int: 1 }, { int: 1 }] };
  let y = 0;
  for (let layer = 0; layer < 3; layer++) {
    const sums = apply(Op.CONV_2D, [transpose(y, 0, 2, 3, 1), filter, -1], unitStrides);
    y = apply(Op.RELU, [transpose(sums, 0, 3, 1, 2)]);
  }
  tensors[y].name = "y";

  const transposes = jest.spyOn(webnn.MLGraphBuilder.prototype, "transpose");
  const file = writeModel({ tensors, inputs: [0], outputs: [y], operators });
  const model = await loadModel(file, { backend: "webnn", webnn });
  const outputs = await model.run(Float32Array.of(1, 2, 3, 3, 1, -5));
  expect([...outputs.y.data]).toEqual([8, 6, 8, 0, 2, 8]);
  expect(transposes).toHaveBeenCalledTimes(2);
  transposes.mockRestore();
  await model.dispose();
});

test("a layer between DEQUANTIZE and QUANTIZE runs on the integer kernel", async () => {
  // The products add up to 2^24, and float32 cannot hold the bias of -(2^24 + 1). Only integers give -1.
  const least = new Int8Array(1024).fill(-128);
  const bytes = (name, shape, data) => ({ name, dtype: "int8", scale: 1, shape, data });
  const file = writeModel({
    tensors: [
      bytes("x", [1, 1024]),
      bytes("weights", [1, 1024], least),
      { name: "bias", dtype: "int32", scale: 1, shape: [1], data: Int32Array.of(-(2 ** 24) - 1) },
      ...[[1, 1024], [1, 1024], [1], [1, 1]].map((shape, index) => ({ name: `real${index}`, shape })),
      bytes("y", [1, 1]),
    ],
    inputs: [0],
    outputs: [7],
    operators: [
      ...[0, 1, 2].map((index) => ({ op: Op.DEQUANTIZE, inputs: [index], outputs: [index + 3] })),
      { op: Op.FULLY_CONNECTED, inputs: [3, 4, 5], outputs: [6] },
      { op: Op.QUANTIZE, inputs: [6], outputs: [7] },
    ],
  });
  const answers = [];
  for (const backend of ["wasm", "reference"]) {
    const model = await loadModel(file, { backend });
    answers.push((await model.run(least)).y.data[0]);
    await model.dispose();
  }
  // The reference backend computes what the file spells out.
  expect(answers).toEqual([-1, 0]);
});

test.each([
  ["CEIL", [10, 20, -10], [1, 2, -1]],
  ["FLOOR", [-120, -10, 10], [-12, -1, 1]],
  ["ROUND", [-125, 5, 25], [-12, 0, 2]],
])("%s between DEQUANTIZE and QUANTIZE sees float32 inputs", (name, steps, expected) => {
  // Ten steps are 1 in float32, and a little more in float64.
  const shape = [steps.length];
  const file = writeModel({
    tensors: [
      { name: "x", dtype: "int8", scale: 0.1, shape },
      { shape },
      { shape },
      { name: "y", dtype: "int8", scale: 1, shape },
    ],
    inputs: [0],
    outputs: [3],
    operators: [Op.DEQUANTIZE, Op[name], Op.QUANTIZE].map((op, i) => ({ op, inputs: [i], outputs: [i + 1] })),
  });
  return withModel(file, { backend: "wasm" }, async (model) => {
    expect([...(await model.run(Int8Array.from(steps))).y.data]).toEqual(expected);
  });
});

test("a dense layer whose weights are transposed at run time keeps its fast kernel", () => {
  const file = writeModel({
    tensors: [
      { name: "a", shape: [1, 2] },
      { name: "b", shape: [2, 3] },
      { dtype: "int32", shape: [2], data: Int32Array.of(1, 0) },
      { shape: [3, 2] },
      { shape: [3], data: Float32Array.of(100, 200, 300) },
      { name: "y", shape: [1, 3] },
    ],
    inputs: [0, 1],
    outputs: [5],
    operators: [
      { op: Op.TRANSPOSE, inputs: [1, 2], outputs: [3] },
      { op: Op.FULLY_CONNECTED, inputs: [0, 3, 4], outputs: [5] },
    ],
  });
  return withModel(file, { backend: "wasm" }, async (model) => {
    const { y } = await model.run([Float32Array.of(1, 10), Float32Array.of(1, 2, 3, 4, 5, 6)]);
    expect([[...y.data], statisticsOf(model).plainKernels]).toEqual([[141, 252, 363], 0]);
  });
});

test.each([
  ["its weights", [0, 1]],
  ["its bias", [0, 2]],
  ["both", [0, 1, 2]],
])("a dense layer that gets %s at run time has a fast kernel, and clamps after the bias", (_name, inputs) => {
  const operands = [
    { name: "x", shape: [2, 1, 2], data: Float32Array.of(1, 10, -1, 2) },
    { name: "weights", shape: [3, 2], data: Float32Array.of(1, 2, 3, 4, -5, -6) },
    { name: "bias", shape: [3], data: Float32Array.of(-10, 100, 70) },
  ];
  const tensors = operands.map((tensor, i) => (inputs.includes(i) ? { ...tensor, data: undefined } : tensor));
  const rectifiesAndKeepsRank = { tag: 8, fields: [{ byte: 1 }, { byte: 0 }, { byte: 1 }] };
  const file = writeModel({
    tensors: [...tensors, { name: "y", shape: [2, 1, 3] }],
    inputs,
    outputs: [3],
    operators: [{ op: Op.FULLY_CONNECTED, inputs: [0, 1, 2], outputs: [3], options: rectifiesAndKeepsRank }],
  });
  return withModel(file, { backend: "wasm" }, async (model) => {
    const { y } = await model.run(inputs.map((i) => operands[i].data));
    expect([y.shape, [...y.data], statisticsOf(model).plainKernels]).toEqual([[2, 1, 3], [11, 143, 5, 0, 105, 63], 0]);
  });
});

test("a product of two int8 activations has a fast kernel", () => {
  const bytes = (name, shape) => ({ name, dtype: "int8", scale: 1, shape });
  const file = writeModel({
    tensors: [bytes("a", [2, 1, 2]), bytes("b", [2, 2, 2]), bytes("y", [2, 1, 2])],
    inputs: [0, 1],
    outputs: [2],
    operators: [{ op: Op.BATCH_MATMUL, inputs: [0, 1], outputs: [2] }],
  });
  return withModel(file, { backend: "wasm" }, async (model) => {
    const { y } = await model.run([Int8Array.of(1, 10, -1, 2), Int8Array.of(1, 2, 3, 4, 5, 6, 7, 8)]);
    expect([[...y.data], statisticsOf(model).plainKernels]).toEqual([[31, 42, 9, 10], 0]);
  });
});
