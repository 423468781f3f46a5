import { describe, expect, test } from "@jest/globals";
import { createRuntime } from "tensorlane";
import { buildModel, layers, masks } from "tensorlane/graph";
import { failure } from "../support/expectations.js";
import { TORCH } from "../support/torch-fixtures.js";
import { tryLayer } from "../support/torch-trials.js";

const tensor = (shape, ...values) => {
  const data = new Float32Array(shape.reduce((count, size) => count * size, 1)).fill(1);
  data.set(values);
  return { dtype: "float32", data, shape };
};
const input = (builder, ...shape) => builder.input("x", { dataType: "float32", shape });

async function output(build, inputs) {
  const model = await buildModel(build);
  return [...(await model.run(inputs).finally(() => model.dispose())).output.data];
}

describe.each(["wasm", "reference"])("on %s", (backend) => {
  test.each(TORCH.layers)("$name matches PyTorch", async (each) => {
    expect((await tryLayer(each, { backend })).error).toBeLessThan(1e-5);
  });
});

test("PyTorch's cases cover every layer and mask", () => {
  const covered = TORCH.layers.flatMap((each) => [each.layer, ...each.masks.map(([kind]) => kind)]);
  expect(new Set([...covered, "combine"])).toEqual(new Set([...Object.keys(layers), ...Object.keys(masks)]));
});

test("an option that is null is left out", async () => {
  const [each] = TORCH.layers.filter(({ name }) => name === "attention with no mask");
  const options = { ...each.options, rotary: null, mask: null };
  expect((await tryLayer({ ...each, options }, {})).error).toBeLessThan(1e-5);
});

test("a weight may be an operand, even an input", async () => {
  const build = (builder) => {
    const weight = builder.input("w", { dataType: "float32", shape: [1, 2] });
    return layers.linear(builder, input(builder, 2), { weight, bias: tensor([1], 100) });
  };
  expect(await output(build, { x: Float32Array.of(1, 2), w: Float32Array.of(3, 4) })).toEqual([111]);
});

test("an int8 weight stands for itself times its row's scale", async () => {
  const weight = { dtype: "int8", data: Int8Array.of(1, 2, -3, 4, 0, 127), shape: [3, 2] };
  for (const sign of [1, -1]) {
    const weights = { weight, weight_scale: tensor([3, 1], 0.5, 2 * sign, 1) };
    const build = (builder) => layers.linear(builder, input(builder, 2), weights);
    expect(await output(build, Float32Array.of(255, 10))).toEqual([137.5, -1450 * sign, 1270]);
  }
});

test("a query that may see nothing spoils no other", async () => {
  const weights = { in_proj_weight: tensor([3, 1]), "out_proj.weight": tensor([1, 1]) };
  const build = (builder) => {
    const keep = builder.constant({ dataType: "int32", shape: [1, 2] }, Int32Array.of(0, 1));
    const options = { heads: 1, mask: masks.combine(builder, masks.causal(builder, 2), masks.padding(builder, keep)) };
    const once = layers.selfAttention(builder, input(builder, 1, 2, 1), weights, options);
    return layers.selfAttention(builder, once, weights, options);
  };
  expect((await output(build, Float32Array.of(5, 7)))[1]).toBe(7);
});

test("a runtime caches a model that is made of layers", async () => {
  const runtime = createRuntime();
  const model = await runtime.build("double", (builder) =>
    layers.linear(builder, input(builder, 1), { weight: tensor([1, 1], 2) }),
  );
  expect((await model.run(Float32Array.of(21))).output.data[0]).toBe(42);
  await Promise.all([model.dispose(), runtime.dispose()]);
});

const attention = { in_proj_weight: tensor([12, 4]), "out_proj.weight": tensor([4, 4]) };

test.each([
  [
    /layers.linear.*"fc.weight" is missing/,
    (b, x) => layers.linear(b, x, { weight: tensor([2, 4]) }, { prefix: "fc" }),
  ],
  [
    /\[stem\].*"weight" must have the shape \[-1,4\].*not \[4,2\]/,
    (b, x) => layers.linear(b, x, { weight: tensor([4, 2]) }, { label: "stem" }),
  ],
  [
    /"bias" must have the shape \[2\], not \[3\]/,
    (b, x) => layers.linear(b, x, { weight: tensor([2, 4]), bias: tensor([3]) }),
  ],
  [/"biass" is not one of this layer's/, (b, x) => layers.linear(b, x, { weight: tensor([2, 4]), biass: tensor([2]) })],
  [/"weight" must have the shape/, (b, x) => layers.linear(b, x, { weight: tensor([0, 4]) })],
  [
    /"weight" must hold floats, not int32/,
    (b, x) => layers.rmsNorm(b, x, { weight: { dtype: "int32", data: new Int32Array(4), shape: [4] } }),
  ],
  [/"weight" must be \{ dtype, data, shape \}/, (b, x) => layers.rmsNorm(b, x, { weight: new Float32Array(4) })],
  [/"weight" needs 4 numbers/, (b, x) => layers.rmsNorm(b, x, { weight: { ...tensor([3]), shape: [4] } })],
  [/"weight" must be Float32Array/, (b, x) => layers.rmsNorm(b, x, { weight: { data: [1, 2, 3, 4], shape: [4] } })],
  [/the weights must be an object/, (b, x) => layers.linear(b, x, new Map())],
  [/needs the builder first/, (b, x) => layers.linear(x, {})],
  [/no option "activaton"/, (b, x) => layers.mlp(b, x, {}, { activaton: "relu" })],
  [
    /Give their `names`/,
    (b, x) => layers.mlp(b, x, { "hidden.weight": tensor([4, 4]), "final.weight": tensor([4, 4]) }),
  ],
  [
    /"out.weight" is not one of/,
    (b, x) => layers.mlp(b, x, { "fc1.weight": tensor([4, 4]), "out.weight": tensor([4, 4]) }),
  ],
  [/activation must be one of/, (b, x) => layers.mlp(b, x, { "0.weight": tensor([4, 4]) }, { activation: "elu" })],
  [/"heads" is missing/, (b, x) => layers.selfAttention(b, x, attention)],
  [/4 features do not make 3 heads/, (b, x) => layers.selfAttention(b, x, attention, { heads: 3 })],
  [
    /Make one with `masks`/,
    (b, x) => layers.selfAttention(b, x, attention, { heads: 1, mask: b.reduceSum(x, { axes: [2] }) }),
  ],
  [
    /mask \[1,1,5,5\] does not suit|cannot broadcast/,
    (b, x) => layers.selfAttention(b, x, attention, { heads: 1, mask: masks.causal(b, 5) }),
  ],
  [/cannot pair the 1 features/, (b, x) => layers.selfAttention(b, x, attention, { heads: 4, rotary: {} })],
  [
    /"layers.0.norm1.weight" is missing/,
    (b, x) => layers.encoder(b, x, { "layers.1.norm1.weight": tensor([4]) }, { heads: 1 }),
  ],
  [/must be float32, not int32/, (b, x) => layers.rotary(b, b.cast(x, "int32"))],
  [
    /mask \[1,1,1,1\] does not suit/,
    (b, x) => layers.selfAttention(b, x, attention, { heads: 1, mask: masks.causal(b, 1) }),
  ],
  [/heads must be a whole number/, (b, x) => layers.selfAttention(b, x, attention, { heads: 1.5 })],
  [/masks is missing/, (b) => masks.combine(b)],
])("a mistake is refused where it is made: %s", async (message, call) => {
  const build = (builder) => call(builder, input(builder, 2, 3, 4));
  expect(await failure("invalid-model", () => buildModel(build))).toMatch(message);
});

test.each([
  ["stride", { stride: 0 }],
  ["pool", { pool: 0 }],
  ["window", { pool: 9 }],
])("a convBlock refuses a wrong %s", async (_, options) => {
  const build = (builder) =>
    layers.convBlock(builder, input(builder, 1, 1, 4, 4), { "0.weight": tensor([2, 1, 3, 3]) }, options);
  await failure("invalid-model", () => buildModel(build));
});

test("a mask that no tensor could hold is refused", async () => {
  await failure("limit-exceeded", () => buildModel((builder) => masks.causal(builder, 2 ** 31)));
});
