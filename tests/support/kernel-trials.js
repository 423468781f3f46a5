// Our own kernels against the reference, on seeded odd sizes. It runs in Node and in a page, whose SIMD differs.
import { activation, convolution, elementwiseLayers, fullyConnected, randomTensor, stack } from "./layers.js";
import { seeded } from "./random.js";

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
    channels: x.shape[3],
    depthwise: true,
    stride: random.pick([1, 1], [2, 2], window(random, 3)),
    dilation,
  });
}

const product = (random, x) => fullyConnected(random, x, random.int(1, 70));

const STACKS = {
  "a matrix product": [product],
  "a convolution": [dense],
  "a depthwise layer": [depthwise],
  "a separable layer": [depthwise, pointwise],
  "an inverted bottleneck": [pointwise, depthwise, pointwise],
  "a stem": [dense, depthwise, pointwise],
};

function draw(makers, dtype, seed) {
  const random = seeded(seed);
  const side = () => random.pick(1, random.int(2, 9), random.int(10, 40), random.int(10, 40));
  const x = activation(random, dtype, [
    random.pick(1, 1, 2, 3),
    side(),
    side(),
    random.pick(1, 3, random.int(4, 37), 4 * random.int(1, 18)),
  ]);
  const layers = [];
  const append = (make) => layers.push(make(random, layers.at(-1)?.y ?? x));
  for (const make of makers) {
    append(make);
    for (const each of Object.values(elementwiseLayers)) if (dtype === "float32" && random.chance(0.25)) append(each);
  }
  return { x, layers, data: randomTensor(random, dtype, x.shape).data };
}

function differs(actual, expected, steps) {
  const allowed =
    expected instanceof Float32Array ? 1e-5 * expected.reduce((most, x) => Math.max(most, Math.abs(x)), 1) : steps;
  return actual.length !== expected.length || !expected.every((value, i) => Math.abs(actual[i] - value) <= allowed);
}

/**
 * Each layer alone is within a step of the reference. Together, they must give what they gave one by one.
 * @returns {Promise<string[]>} the faults
 */
export async function tryKernels(loadModel, { name, dtype, seeds }) {
  async function run(file, data, options) {
    const model = await loadModel(file, options);
    return (await model.run(data).finally(() => model.dispose())).y.data;
  }
  const faults = [];
  for (let seed = 0; seed < seeds; seed++) {
    const { x, layers, data } = draw(STACKS[name], dtype, seed);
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
  return faults;
}

export const TRIALS = Object.keys(STACKS).flatMap((name) =>
  ["float32", "int8", "uint8"].map((dtype) => ({ name, dtype, seeds: 40 })),
);
