// Small models at and past the limits of real WebNN. None may fail there: the plan must foresee what wasm has to do.
import { expect, test } from "@jest/globals";
import { launchWebnnChromium } from "../support/browser.js";
import { preferChannelsFirst, usePages } from "../support/pages.js";
import { elementwise, Op, writeModel } from "../support/tflite.js";

const open = usePages(launchWebnnChromium);
const refusal = (pattern) => ({ code: "webnn-unsupported", message: expect.stringMatching(pattern) });

/**
 * Builds `y = body(builder, x, ones)` for WebNN, where `ones(...shape)` is a constant. Runs it on `data`, if any.
 * If WebNN can take nothing of it, wasm runs it, and the refusal is the reason.
 */
async function build(page, { shape, dataType = "float32", data, body }) {
  await page.evaluate(`globalThis.body = ${body}; undefined`);
  return page.evaluate(
    async ({ shape, dataType, data }) => {
      const { buildModel } = await import("tensorlane/graph");
      const describe = (b) => {
        const ones = (...sizes) =>
          b.constant({ dataType: "float32", shape: sizes }, new Float32Array(sizes.reduce((a, n) => a * n)).fill(1));
        return { y: globalThis.body(b, b.input("x", { dataType, shape }), ones) };
      };
      let refused;
      const model = await buildModel(describe, { backend: "webnn", threads: 1 }).catch((error) => {
        if (error.code !== "unsupported-operator") throw error;
        refused = { reasons: [{ code: "webnn-unsupported", message: error.message }] };
        return buildModel(describe, { backend: "wasm", threads: 1 });
      });
      const y = data && [...(await model.run(Float32Array.from(data))).y.data];
      return { y, ...model.placement, ...refused };
    },
    { shape, dataType, data },
  );
}

test.each([undefined, preferChannelsFirst])(
  "strides and dilations may be longer than the image (%#)",
  async (prepare) => {
    const { page } = await open();
    if (prepare) await page.evaluate(prepare);
    for (const [body, y] of [
      [(b, x, ones) => b.conv2d(x, ones(1, 1, 1, 2), { strides: [2, 2] }), [3, 7]],
      [(b, x, ones) => b.conv2d(x, ones(1, 1, 1, 2), { dilations: [9, 2] }), [4, 6]],
      [(b, x) => b.maxPool2d(x, { windowDimensions: [1, 2], strides: [1, 9] }), [2]],
      [(b, x) => b.averagePool2d(x, { windowDimensions: [1, 2], strides: [9, 2] }), [1.5, 3.5]],
      [(b, x, ones) => b.convTranspose2d(x, ones(1, 1, 1, 2), { strides: [9, 1] }), [1, 3, 5, 7, 4]],
    ]) {
      const found = await build(page, { shape: [1, 1, 1, 4], data: [1, 2, 3, 4], body });
      expect(found).toMatchObject({ y, backend: "webnn", reasons: [] });
    }
  },
);

test.each([
  {
    name: "a pool that is nearly all padding",
    shape: [1, 1, 1, 2],
    data: [1, 3],
    body: (b, x) => b.averagePool2d(x, { windowDimensions: [1, 2001], padding: [0, 0, 1000, 1000] }),
    y: [2, 2],
    reason: /averagePool2d.*spans far more/,
  },
  {
    name: "a transposed convolution that is nearly all cut off",
    shape: [1, 1, 1, 1],
    data: [3],
    body: (b, x, ones) => b.convTranspose2d(x, ones(1, 1, 2, 2), { dilations: [1e4, 1e4], padding: [0, 1e4, 0, 1e4] }),
    y: [3],
    reason: /convTranspose2d.*spans far more/,
  },
  {
    name: "a weight of over 128 MiB",
    shape: [1, 1],
    data: [3],
    body: (b, x, ones) => b.reduceMax(b.matmul(x, ones(1, 2 ** 25 + 8))),
    y: [3],
    reason: /matmul.*128 MiB/,
  },
  {
    name: "many operators",
    shape: [1],
    data: [3],
    body: (b, x) => Array.from({ length: 16385 }).reduce((y) => b.neg(y), x),
    y: [-3],
    reason: /over 16384 operators/,
  },
  {
    name: "many loops",
    shape: [100, 1, 1],
    body: (b, x, ones) => {
      const layer = (y) => b.gru(y, ones(1, 3, 1), ones(1, 3, 1), 100, 1, { returnSequence: true })[1];
      return Array.from({ length: 20 }).reduce((y) => b.reshape(layer(y), [100, 1, 1]), x);
    },
    reason: /over 16384 operators/,
  },
  {
    name: "a loop whose every step would copy large weights",
    shape: [200, 1, 1],
    body: (b, x, ones) => b.gru(x, ones(1, 1536, 1), ones(1, 1536, 512), 200, 512)[0],
    reason: /gru.*512 MiB/,
  },
  {
    name: "weights that many operators share",
    shape: [1, 512],
    body: (b, x, ones) => {
      const weights = ones(512, 512);
      return Array.from({ length: 600 }).reduce((y) => b.matmul(y, weights), x);
    },
    reason: /512 MiB/,
  },
])("$name stays on wasm", async ({ y, reason, ...model }) => {
  const { page } = await open();
  const found = await build(page, model);
  expect([found.y, found.reasons]).toEqual([y, [refusal(reason)]]);
  expect(found.backend).not.toBe("webnn");
});

const CONCATENATION = 2;
const RESIZE_NEAREST_NEIGHBOR = 97;
const LEAKY_RELU = 98;

const alone = (operator, ...tensors) =>
  writeModel({
    tensors: tensors.map((tensor, index) => ({ name: `t${index}`, ...tensor })),
    inputs: [0],
    outputs: [1],
    operators: [{ inputs: [0], outputs: [1], ...operator }],
  });

test.each([
  [
    "a slope that is not finite",
    // The bits of infinity.
    alone({ op: LEAKY_RELU, options: { tag: 75, fields: [{ int: 0x7f800000 }] } }, { shape: [1] }, { shape: [1] }),
    /#0 LEAKY_RELU.*finite/,
  ],
  [
    "too many parts",
    alone({ op: CONCATENATION, inputs: Array(8193).fill(0) }, { shape: [1] }, { shape: [8193] }),
    /#0 CONCATENATION.*8192/,
  ],
  [
    "a huge table of pixels",
    alone(
      { op: RESIZE_NEAREST_NEIGHBOR, inputs: [0, 2] },
      { shape: [1, 1, 1, 1] },
      { shape: [1, 1, 2 ** 28, 1] },
      { dtype: "int32", shape: [2], data: Int32Array.of(1, 2 ** 28) },
    ),
    /#0 RESIZE_NEAREST_NEIGHBOR.*512 MiB/,
  ],
  [
    "integers that would be too large as floats",
    writeModel(elementwise(Op.RELU, ["x"], { dtype: "int8", scale: 1, shape: [2 ** 29] })),
    /#0 RELU.*2 GiB/,
  ],
])('under "webnn", %s is refused by name', async (_, file, pattern) => {
  const { page } = await open({ routes: { "/model": file } });
  const failure = await page.evaluate(async () => {
    const { code, message } = await (
      await import("tensorlane")
    )
      .loadModel("/model", { backend: "webnn" })
      .catch((error) => error);
    return { code, message };
  });
  expect(failure).toEqual({ code: "unsupported-operator", message: expect.stringMatching(pattern) });
});

test("a result of a rank that the context cannot give is refused by name", async () => {
  const { page } = await open();
  await page.evaluate(() => {
    const { prototype } = globalThis.MLContext;
    const { opSupportLimits } = prototype;
    prototype.opSupportLimits = function () {
      const limits = opSupportLimits.call(this);
      limits.expand.output.rankRange.max = 2;
      return limits;
    };
  });
  expect(await build(page, { shape: [1], data: [3], body: (b, x) => b.expand(x, [1, 1, 2]) })).toMatchObject({
    y: [3, 3],
    reasons: [refusal(/expand does not take float32 of rank 3 as its output/)],
  });
});

test("a tensor over the context's maxTensorByteLength stays on wasm", async () => {
  const { page } = await open();
  await page.evaluate(() => {
    const { prototype } = globalThis.MLContext;
    const { opSupportLimits } = prototype;
    prototype.opSupportLimits = function () {
      return { ...opSupportLimits.call(this), maxTensorByteLength: 16 };
    };
  });
  const body = (b, x) => b.neg(b.reduceSum(b.expand(x, [5])));
  expect(await build(page, { shape: [1], data: [3], body })).toMatchObject({
    y: [-15],
    backend: "mixed",
    reasons: [refusal(/expand: float32\[5\] is over this context's maxTensorByteLength of 16/)],
  });
});
