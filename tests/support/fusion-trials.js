// The kernels that take several nodes or whole rows at once, against plain JavaScript on seeded odd sizes. It runs in
// Node and in a page, whose SIMD differs.
import { count, list } from "./arrays.js";
import { seeded } from "./random.js";
import { kindsOfKernels } from "./statistics.js";

// Jest makes each look-up of a global slow.
const { abs, exp, floor, max, min, sqrt, tanh } = Math;

const sum = (numbers) => numbers.reduce((total, x) => total + x, 0);

function tensor(random, shape, dtype = "float32") {
  const data =
    dtype === "float32"
      ? Float32Array.from(list(count(shape), () => random.real(-2, 2)))
      : Uint8Array.from(list(count(shape), () => Number(random.chance(0.7))));
  return { dtype, shape, data };
}

/** Reads a tensor as if it were broadcast to `shape`, by the index of an element there. */
function reader({ shape: own, data }, shape) {
  return (index) => {
    let [at, stride] = [0, 1];
    for (let back = 1; back <= own.length; back++) {
      if (own.at(-back) > 1) at += (index % shape.at(-back)) * stride;
      stride *= own.at(-back);
      index = floor(index / shape.at(-back));
    }
    return data[at];
  };
}

// A trial gives `{ inputs, build, expected }`, where `build` gets the builder and its operands for the inputs.

function attention(random) {
  const [batch, heads, depth, width] = [random.int(1, 2), random.int(1, 3), random.int(1, 21), random.int(1, 21)];
  const [queries, keys] = [random.pick(1, random.int(2, 60)), random.pick(1, random.int(2, 70))];
  const scores = [batch, heads, queries, keys];
  const masking = random.pick("none", "added", "chosen");
  const maskShape = scores.map((size) => random.pick(1, size)).slice(random.int(0, 3));
  const inputs = {
    q: tensor(random, [batch, heads, queries, depth]),
    k: tensor(random, [batch, random.pick(1, heads), depth, keys]),
    v: tensor(random, [batch, heads, keys, width]),
    ...(masking !== "none" && { mask: tensor(random, maskShape, masking === "added" ? "float32" : "uint8") }),
  };
  const key = reader(inputs.k, [batch, heads, depth, keys]);
  const mask = inputs.mask && reader(inputs.mask, scores);
  const expected = list(batch * heads * queries, (row) => {
    const head = floor(row / queries);
    const powers = list(keys, (j) => {
      const score = 0.25 * sum(list(depth, (d) => inputs.q.data[row * depth + d] * key((head * depth + d) * keys + j)));
      if (masking === "chosen") return exp(mask(row * keys + j) ? score : -30);
      return exp(score + (mask?.(row * keys + j) ?? 0));
    });
    const total = sum(powers);
    return list(
      width,
      (c) => sum(powers.map((power, j) => power * inputs.v.data[(head * keys + j) * width + c])) / total,
    );
  }).flat();
  function build(b, { q, k, v, mask }) {
    let scaled = b.mul(b.matmul(q, k), b.constant("float32", 0.25));
    if (masking === "added") scaled = b.add(scaled, mask);
    if (masking === "chosen") scaled = b.where(mask, scaled, b.constant("float32", -30));
    return b.matmul(b.softmax(scaled, 3), v);
  }
  return { inputs, build, expected };
}

function layerNorm(random) {
  const length = random.pick(random.int(2, 40), random.int(1000, 2500));
  const shape = [random.int(1, 9), length];
  const inputs = { x: tensor(random, shape) };
  for (const name of ["scale", "bias"]) if (random.chance(0.7)) inputs[name] = tensor(random, [length]);
  const expected = list(shape[0], (index) => {
    const row = [...inputs.x.data.subarray(index * length, (index + 1) * length)];
    const mean = sum(row) / length;
    const deviation = sqrt(sum(row.map((x) => (x - mean) ** 2)) / length + 0.01);
    return row.map((x, i) => ((x - mean) / deviation) * (inputs.scale?.data[i] ?? 1) + (inputs.bias?.data[i] ?? 0));
  }).flat();
  return {
    inputs,
    expected,
    build: (b, { x, scale, bias }) => b.layerNormalization(x, { scale, bias, epsilon: 0.01 }),
  };
}

const UNARY = { abs, neg: (x) => -x, relu: (x) => max(x, 0), sigmoid: (x) => 1 / (1 + exp(-x)), tanh };
const BINARY = { add: (a, b) => a + b, max, min, sub: (a, b) => a - b };

/** Each node reads the one before it, and perhaps an earlier one or an input that broadcasts. */
function chain(random) {
  const columns = random.pick(1, 3, random.int(5, 300), random.int(1025, 9000));
  const shape = [2, floor(random.int(4200, 9000) / columns) + 1, columns];
  const inputs = { x: tensor(random, shape) };
  const values = [[...inputs.x.data]];
  const nodes = list(random.int(2, 11), (index) => {
    const method = random.pick(...Object.keys(random.chance(0.4) ? UNARY : BINARY));
    const other = method in BINARY && (random.chance(0.4) ? random.int(0, index) : `x${index}`);
    if (typeof other === "string")
      inputs[other] = tensor(random, shape.map((size) => random.pick(1, size)).slice(random.int(0, 3)));
    const read = typeof other === "string" ? reader(inputs[other], shape) : (i) => values[other][i];
    values.push(values[index].map((x, i) => (other === false ? UNARY[method](x) : BINARY[method](x, read(i)))));
    return { method, other };
  });
  function build(b, operands) {
    const results = [operands.x];
    for (const { method, other } of nodes)
      results.push(
        other === false ? b[method](results.at(-1)) : b[method](results.at(-1), operands[other] ?? results[other]),
      );
    return results.at(-1);
  }
  return { inputs, build, expected: values.at(-1) };
}

function choiceOfBytes(random) {
  const shape = [random.int(1, 3), random.int(1, 5), random.int(1, 50)];
  const inputs = Object.fromEntries(
    ["p", "q", "r"].map((name) => [
      name,
      tensor(
        random,
        shape.map((size) => random.pick(1, size)),
        "uint8",
      ),
    ]),
  );
  inputs.x = { dtype: "uint8", shape, data: Uint8Array.from(list(count(shape), () => random.int(0, 255))) };
  const [p, q, r] = ["p", "q", "r"].map((name) => reader(inputs[name], shape));
  return {
    inputs,
    build: (b, { p, q, r, x }) => b.where(b.logicalXor(b.logicalAnd(p, q), b.logicalOr(q, r)), x, r),
    expected: list(count(shape), (i) => ((p(i) & q(i)) ^ (q(i) | r(i)) ? inputs.x.data[i] : r(i))),
  };
}

function nearestPixels(random) {
  const [batch, height, width, channels] = [random.int(1, 2), random.int(1, 9), random.int(1, 9), random.int(1, 11)];
  const [down, across] = [random.int(1, 3), random.int(2, 4)];
  const x = tensor(random, [batch, height, width, channels]);
  const stretched = { ...x, shape: [batch, height, 1, width, 1, channels] };
  const shape = [batch, height, down, width, across, channels];
  return {
    inputs: { x },
    build: (b, { x }) => b.resample2d(x, { scales: [down, across], axes: [1, 2] }),
    expected: list(count(shape), reader(stretched, shape)),
  };
}

function productOfInputs(random) {
  const [batch, rows, depth, columns] = [random.int(1, 3), random.int(1, 30), random.int(1, 40), random.int(1, 40)];
  const inputs = {
    x: tensor(random, [batch, rows, depth]),
    w: tensor(random, [random.pick(1, batch), depth, columns]),
  };
  const weight = reader(inputs.w, [batch, depth, columns]);
  const expected = list(batch * rows * columns, (i) => {
    const row = floor(i / columns);
    const first = floor(row / rows) * depth * columns + (i % columns);
    return sum(list(depth, (k) => inputs.x.data[row * depth + k] * weight(first + k * columns)));
  });
  return { inputs, expected, build: (b, { x, w }) => b.matmul(x, w) };
}

const TRIALS = {
  "a product of two inputs": { draw: productOfInputs, kind: "matrices" },
  attention: { draw: attention, kind: "attention" },
  "a layer norm": { draw: layerNorm },
  "a chain of element-wise nodes": { draw: chain, kind: "chain" },
  "a choice of bytes": { draw: choiceOfBytes },
  "resizing to the nearest pixel": { draw: nearestPixels },
};

export const FUSION_TRIALS = Object.keys(TRIALS);

/** @returns {Promise<string[]>} the faults */
export async function tryFusions(buildModel, name) {
  const [faults, kinds] = [[], new Set()];
  for (let seed = 0; seed < 20; seed++) {
    const { inputs, build, expected } = TRIALS[name].draw(seeded(seed));
    const declare = (b) =>
      Object.fromEntries(
        Object.entries(inputs).map(([key, { dtype, shape }]) => [key, b.input(key, { dataType: dtype, shape })]),
      );
    const allowed = 1e-5 * expected.reduce((most, x) => max(most, abs(x)), 1);
    for (const threads of [1, 3]) {
      const model = await buildModel((b) => ({ y: build(b, declare(b)) }), { backend: "wasm", threads });
      let actual;
      for (const kind of await kindsOfKernels(model, async () => (actual = (await model.run(inputs)).y.data)))
        kinds.add(kind);
      await model.dispose();
      if (actual.length !== expected.length || !expected.every((x, i) => abs(actual[i] - x) <= allowed))
        faults.push(`seed ${seed}: on ${threads} threads`);
    }
  }
  const { kind } = TRIALS[name];
  return kind && !kinds.has(kind) ? [...faults, `no seed reaches the kernel "${kind}"`] : faults;
}
