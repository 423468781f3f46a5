// A layer without input channels sums nothing, so it gives its bias.
import { expect, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import { Op, writeModel } from "../support/tflite.js";

const TRANSPOSE_CONV = 67;
const BATCH_MATMUL = 126;
// Such tensors take no memory, so a tiny file can have these sizes. Visiting each tap would take centuries.
const SIDE = 2 ** 15;

const bias = { shape: [2], data: Float32Array.of(3, -5) };
const windows = (tag, stride) => ({ tag, fields: [{ byte: 0 }, { int: stride }, { int: stride }] });

const LAYERS = {
  "a convolution": {
    tensors: [{ shape: [1, SIDE, SIDE, 0] }, { shape: [2, SIDE / 2, SIDE, 0] }, bias],
    operator: { op: Op.CONV_2D, inputs: [0, 1, 2], options: windows(1, SIDE / 16) },
    expected: Array(256).fill([3, -5]).flat(),
  },
  "a transposed convolution": {
    tensors: [
      { shape: [1, SIDE, SIDE, 0] },
      { shape: [2, SIDE / 2, SIDE, 0] },
      bias,
      { dtype: "int32", shape: [4], data: Int32Array.of(1, 1, 1, 2) },
    ],
    operator: { op: TRANSPOSE_CONV, inputs: [3, 1, 0, 2], options: windows(49, 1) },
    expected: [3, -5],
  },
  "a matrix product": {
    tensors: [{ shape: [2, 0] }, { shape: [0, 3] }],
    operator: { op: BATCH_MATMUL, inputs: [0, 1] },
    expected: [0, 0, 0, 0, 0, 0],
  },
};

const CASES = Object.keys(LAYERS).flatMap((name) => ["reference", "wasm"].map((backend) => [name, backend]));

test.each(CASES)("%s of no channels gives its bias on %s", async (name, backend) => {
  const { tensors, operator, expected } = LAYERS[name];
  const [x, weights, ...rest] = tensors;
  const outputs = [tensors.length];
  const file = writeModel({
    tensors: [{ ...x, name: "x" }, { ...weights, name: "weights" }, ...rest, { name: "y", shape: [] }],
    inputs: [0, 1],
    outputs,
    operators: [{ ...operator, outputs }],
  });
  const model = await loadModel(file, { backend });
  const { y } = await model.run({ x: new Float32Array(), weights: new Float32Array() }).finally(() => model.dispose());
  expect([...y.data]).toEqual(expected);
});
