// Our own kernels against the reference, on seeded odd sizes. It runs in Node and in a page, whose SIMD differs.
import {
  activation,
  batchedProduct,
  convolution,
  elementwiseLayers,
  fullyConnected,
  pruned,
  randomTensor,
  stack,
  transposedConvolution,
  withDynamicRange,
} from "./layers.js";
import { seeded } from "./random.js";
import { kindsOfKernels } from "./statistics.js";

const window = (random, most) => [random.int(1, most), random.int(1, most)];

const pointwise = (random, x) =>
  convolution(random, x, { size: [1, 1], channels: random.pick(1, 2, random.int(3, 40), 8 * random.int(1, 9)) });

function dense(random, x) {
  const groups = [2, 3].find((each) => x.shape[3] % each === 0 && random.chance(0.4)) ?? 1;
  const dilation = random.chance(0.2) ? window(random, 3) : undefined;
  return convolution(random, x, {
    size: window(random, 5),
    channels: groups * random.int(1, 19),
    groups,
    stride: window(random, 3),
    dilation,
  });
}

function depthwise(random, x) {
  const size = random.pick([3, 3], [5, 5], window(random, 9));
  const dilation = random.chance(0.2) ? window(random, 3) : undefined;
  return convolution(random, x, {
    size,
    channels: x.shape[3] * random.pick(1, 1, 1, 1, 1, 3, 9),
    depthwise: true,
    stride: random.pick([1, 1], [2, 2], window(random, 3)),
    dilation,
  });
}

const product = (random, x) => fullyConnected(random, x, random.int(1, 70));

const threeByThree = (random, x) => convolution(random, x, { size: [3, 3], channels: 4 * random.int(1, 11) });

const sparse = (random, x) => pruned(random, convolution(random, x, { size: [1, 1], channels: 4 * random.int(1, 11) }));

const transposed = (random, x) =>
  transposedConvolution(random, x, {
    size: window(random, 5),
    stride: window(random, 3),
    channels: random.pick(1, 2, 3, random.int(4, 19)),
  });

const alongRow = (random, x) =>
  convolution(random, x, {
    size: [1, random.int(2, 11)],
    dilation: [1, random.pick(1, 1, 3)],
    channels: random.pick(1, 3, 4, 16, 21),
  });

const spreadAlongRow = (random, x) =>
  transposedConvolution(random, x, {
    size: [1, random.int(2, 12)],
    stride: [1, random.int(1, 6)],
    channels: random.pick(1, 40),
  });

const matrices = (random, x) => batchedProduct(random, x, random.int(1, 45));

function image(random) {
  const side = () => random.pick(1, random.int(2, 9), random.int(10, 40), random.int(10, 40));
  return [random.pick(1, 1, 2, 3), side(), side(), random.pick(1, 3, random.int(4, 37), 4 * random.int(1, 18))];
}

const deepImage = (random) => [random.pick(1, 2), random.int(3, 14), random.int(3, 14), random.pick(67, 150, 290)];
const signal = (random) => [random.pick(1, 2), 1, random.int(300, 900), random.pick(1, 4, 7, 12)];

const STATIC = ["float32", "int8", "uint8"];
// After a layer with a dynamic range, a difference in the last digit could change the next one's rounding.
const ALL = [...STATIC, "dynamic range"];

/** `kind` is the kernel that some of the seeds must reach, and `floatKind` one that only float32 is sure to. */
const STACKS = {
  "a matrix product": { makers: [product], dtypes: ALL, kind: "gemm" },
  "a batch of products": { makers: [matrices], dtypes: ["float32", "int8"], kind: "matrices" },
  "a convolution": { makers: [dense], dtypes: ALL, kind: "gemm", floatKind: "direct" },
  "a convolution along a signal": { makers: [alongRow], shape: signal, dtypes: ALL, floatKind: "direct", seeds: 15 },
  "a 3x3 layer": { makers: [threeByThree], dtypes: ALL, floatKind: "winograd", seeds: 20 },
  "a deep 3x3 layer": { makers: [threeByThree], shape: deepImage, dtypes: ["float32"], kind: "winograd", seeds: 12 },
  "a transposed convolution": { makers: [transposed], dtypes: ALL, kind: "transposed", seeds: 25 },
  "a transposed convolution along a signal": {
    makers: [spreadAlongRow],
    shape: signal,
    dtypes: ALL,
    kind: "transposed",
    seeds: 10,
  },
  "a sparse layer": { makers: [sparse], dtypes: ["float32"], kind: "sparse" },
  "a depthwise layer": { makers: [depthwise], dtypes: ALL, kind: "depthwise" },
  "a separable layer": { makers: [depthwise, pointwise], dtypes: STATIC },
  "a sparse separable layer": { makers: [depthwise, sparse], dtypes: ["float32"] },
  "an inverted bottleneck": { makers: [pointwise, depthwise, pointwise], dtypes: STATIC },
  "a stem": { makers: [dense, depthwise, pointwise], dtypes: STATIC },
};

export function drawStack(name, form, seed) {
  const { makers, shape = image } = STACKS[name];
  const random = seeded(seed);
  const isDynamic = form === "dynamic range";
  const dtype = isDynamic ? "float32" : form;
  const x = activation(random, dtype, shape(random));
  const layers = [];
  const append = (make) => layers.push(make(random, layers.at(-1)?.y ?? x));
  for (const make of makers) {
    append(isDynamic ? (...given) => withDynamicRange(random, make(...given)) : make);
    for (const each of Object.values(elementwiseLayers)) if (dtype === "float32" && random.chance(0.25)) append(each);
  }
  return { x, layers, data: randomTensor(random, dtype, x.shape).data };
}

export function differs(actual, expected, steps) {
  const allowed =
    expected instanceof Float32Array ? 1e-5 * expected.reduce((most, x) => Math.max(most, Math.abs(x)), 1) : steps;
  return actual.length !== expected.length || !expected.every((value, i) => Math.abs(actual[i] - value) <= allowed);
}

/**
 * Each layer alone is within a step of the reference. Together, they must give what they gave one by one.
 * @returns {Promise<string[]>} the faults
 */
export async function tryKernels(loadModel, { name, dtype, seeds }) {
  const kinds = new Set();
  async function run(file, data, options) {
    const model = await loadModel(file, options);
    let outputs;
    for (const kind of await kindsOfKernels(model, async () => (outputs = await model.run(data)))) kinds.add(kind);
    await model.dispose();
    return outputs.y.data;
  }
  const faults = [];
  for (let seed = 0; seed < seeds; seed++) {
    const { x, layers, data } = drawStack(name, dtype, seed);
    let value = data;
    for (const [index, layer] of layers.entries()) {
      const file = stack(layers[index - 1]?.y ?? x, [layer]);
      const expected = await run(file, value, { backend: "reference" });
      value = await run(file, value, { backend: "wasm", threads: 1 });
      if (differs(value, expected, 1)) faults.push(`seed ${seed}: layer ${index}`);
    }
    for (const threads of [1, 2, 3]) {
      if (differs(await run(stack(x, layers), data, { backend: "wasm", threads }), value, 0))
        faults.push(`seed ${seed}: on ${threads} threads`);
    }
  }
  const { kind, floatKind } = STACKS[name];
  for (const wanted of [kind, dtype === "float32" && floatKind])
    if (wanted && !kinds.has(wanted)) faults.push(`no seed reaches the kernel "${wanted}"`);
  return kinds.has("plain") ? [...faults, "a seed needs a reference kernel"] : faults;
}

export const TRIALS = Object.entries(STACKS).flatMap(([name, { dtypes, seeds = 40 }]) =>
  dtypes.map((dtype) => ({ name, dtype, seeds })),
);
