import { expect, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import { buildModel } from "tensorlane/graph";
import { ATTENTION_TRIALS, tryAttention } from "../support/attention-trials.js";
import { BLOCK_TRIALS, tryBlocks } from "../support/block-trials.js";
import { statisticsOf } from "../support/expectations.js";
import { FUSION_TRIALS, tryFusions } from "../support/fusion-trials.js";
import { TRIALS, tryKernels } from "../support/kernel-trials.js";
import { NAN_TRIALS, tryNans } from "../support/nan-trials.js";
import { ROUNDING_TRIALS, tryRounding } from "../support/rounding-trials.js";
import { STORED_TRIALS, tryStored } from "../support/stored-trials.js";

test.each(TRIALS)("$name in $dtype agrees with the reference on odd sizes", async (trial) => {
  expect(await tryKernels(loadModel, trial)).toEqual([]);
});

test.each(ROUNDING_TRIALS)("$name in $dtype rounds every result as XNNPACK does", async (trial) => {
  expect(await tryRounding(loadModel, trial)).toEqual([]);
});

test.each(FUSION_TRIALS)("%s agrees with JavaScript on odd sizes", async (name) => {
  expect(await tryFusions(buildModel, name)).toEqual([]);
});

test.each(ATTENTION_TRIALS)("attention for $name is one kernel, and agrees with JavaScript", async (trial) => {
  expect(await tryAttention(loadModel, trial)).toEqual([]);
});

test.each([1, 20])("WebNN's softmax keeps a denormal share within attention, for %d queries", async (queries) => {
  const shapes = { q: [queries, 1], k: [1, 200], v: [200, 1] };
  const model = await buildModel(
    (b) => {
      const [q, k, v] = Object.entries(shapes).map(([name, shape]) => b.input(name, { dataType: "float32", shape }));
      return b.matmul(b.softmax(b.matmul(q, k), 1), v);
    },
    { backend: "wasm" },
  );
  // One such key is beside the best, and one is far from it.
  const [k, v] = [new Float32Array(200).fill(-1000), new Float32Array(200)];
  [k[0], k[1], k[199], v[1], v[199]] = [0, -90, -90, 1e38, 1e38];
  const { output } = await model.run({ q: new Float32Array(queries).fill(1), k, v });
  await model.dispose();
  for (const y of output.data) expect(y / (2e38 * Math.exp(-90))).toBeCloseTo(1, 4);
});

test.each([
  [1, 1e37],
  [20, 1e-37],
])("attention's scale overflows neither of %d queries of %d nor the keys", async (queries, size) => {
  const shapes = { q: [queries, 1], k: [1, 2], v: [2, 1] };
  const model = await buildModel(
    (b) => {
      const [q, k, v] = Object.entries(shapes).map(([name, shape]) => b.input(name, { dataType: "float32", shape }));
      const scale = b.constant({ dataType: "float32", shape: [] }, Float32Array.of(100));
      return b.matmul(b.softmax(b.mul(b.matmul(q, k), scale), 1), v);
    },
    { backend: "wasm" },
  );
  const [k, v] = [Float32Array.of(0.99 / size, 1 / size), Float32Array.of(0, 1)];
  const { output } = await model.run({ q: new Float32Array(queries).fill(size), k, v });
  await model.dispose();
  for (const y of output.data) expect(y).toBeCloseTo(1 / (1 + Math.exp(-1)), 4);
});

test.each(NAN_TRIALS)("%s treats a NaN as the reference does", async (name) => {
  expect(await tryNans(loadModel, name)).toEqual([]);
});

test.each(BLOCK_TRIALS)(
  "$name with blocks of $dataType and $scaleType scales agrees with JavaScript",
  async (trial) => {
    expect(await tryBlocks(buildModel, trial)).toEqual([]);
  },
);

test.each(STORED_TRIALS)("$name, read as stored, agrees with JavaScript", async (trial) => {
  expect(await tryStored(loadModel, trial)).toEqual([]);
});

// Winograd's transforms would round these sums, which integer operators take to be exact.
test("a 3x3 filter of whole numbers gives exact sums", async () => {
  const [side, channels] = [24, 16];
  const filter = Float32Array.from({ length: 9 * channels * channels }, (_, i) => ((i * 7) % 11) - 5);
  const model = await buildModel(
    (b) => {
      const x = b.input("x", { dataType: "float32", shape: [1, side, side, channels] });
      const weights = b.constant({ dataType: "float32", shape: [channels, 3, 3, channels] }, filter);
      return b.conv2d(x, weights, { inputLayout: "nhwc", filterLayout: "ohwi" });
    },
    { backend: "wasm" },
  );
  const { output } = await model.run(Float32Array.from({ length: side * side * channels }, (_, i) => (i * 31) % 251));
  await model.dispose();
  expect(output.data.filter((sum) => !Number.isInteger(sum))).toHaveLength(0);
});

// The build leaves out XNNPACK's fallback kernels and those of its own that it does not use.
test("element-wise operators on floats, and conversions to and from 8 bits, need no reference kernel", async () => {
  const unary = "abs ceil clamp elu exp floor gelu hardSwish leakyRelu log neg roundEven sigmoid sqrt tanh".split(" ");
  const binary = "add div max min mul pow prelu sub".split(" ");
  const model = await buildModel(
    (b) => {
      const [x, y] = ["x", "y"].map((name) => b.input(name, { dataType: "float32", shape: [3, 5] }));
      const outputs = [...unary.map((name) => b[name](x)), ...binary.map((name) => b[name](x, y))];
      for (const dataType of ["int8", "uint8"]) {
        const scale = b.constant({ dataType: "float32", shape: [1, 1] }, Float32Array.of(0.5));
        const zeroPoint = b.constant({ dataType, shape: [1, 1] }, Uint8Array.of(3));
        const stored = b.input(dataType, { dataType, shape: [3, 5] });
        outputs.push(b.quantizeLinear(x, scale, zeroPoint), b.dequantizeLinear(stored, scale, zeroPoint));
      }
      return Object.fromEntries(outputs.entries());
    },
    { backend: "wasm" },
  );
  expect(statisticsOf(model).plainKernels).toBe(0);
  await model.dispose();
});
