// Attention as exporters spell it, against plain JavaScript on seeded odd sizes. It runs in Node and in a page, whose
// SIMD differs.
import { count, list } from "./arrays.js";
import { node, writeOnnx } from "./onnx.js";
import { seeded } from "./random.js";
import { kindsOfKernels } from "./statistics.js";

// Jest makes each look-up of a global slow.
const { abs, exp, floor, max } = Math;
const { isNaN } = Number;

/** Builds an ONNX graph. A value is its name. */
class Graph {
  nodes = [];
  initializers = [];
  feeds = {};
  outputs = [];

  op(type, inputs, attributes) {
    const name = `v${this.nodes.length}`;
    this.nodes.push(node(type, inputs, name, attributes));
    return name;
  }

  constant(data, shape = [data.length]) {
    const name = `c${this.initializers.length}`;
    this.initializers.push({ name, data, shape });
    return name;
  }

  ints = (...numbers) => this.constant(BigInt64Array.from(numbers, BigInt));
  scalar = (number) => this.constant(Float32Array.of(number), []);

  input(name, dtype, shape, data) {
    this.feeds[name] = { dtype, shape, data };
    return name;
  }

  file() {
    const inputs = Object.entries(this.feeds).map(([name, { dtype, shape }]) => ({ name, dtype, shape }));
    return writeOnnx({ ...this, inputs, outputs: this.outputs.map((name) => ({ name })) });
  }
}

const stridesOf = (shape) => shape.map((_, axis) => count(shape.slice(axis + 1)));

function numberOfHalf(bits) {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024];
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
}

const HALF_NAN = 0x7e00;

/**
 * An input that the graph moves into [batch, heads, length, features]. It may have rows of NaN that a slice leaves out.
 * Gives the value, and a function that finds a row's numbers.
 */
function operand(g, random, name, shape, { orders, isHalf, isFaulty }) {
  const order = random.pick(...orders);
  const [start, step] = random.chance(0.3) ? [random.int(0, 2), order[3] === 2 ? 1 : random.int(1, 2)] : [0, 1];
  const padded = shape.with(2, start + shape[2] * step);
  const stored = order.map((axis) => padded[axis]);
  const strides = shape.map((_, axis) => stridesOf(stored)[order.indexOf(axis)]);
  const halves = new Uint16Array(count(stored)).fill(HALF_NAN);
  const places = list(count(shape.slice(0, 3)), (row) => {
    const [head, place] = [floor(row / shape[2]), start + (row % shape[2]) * step];
    const first = floor(head / shape[1]) * strides[0] + (head % shape[1]) * strides[1] + place * strides[2];
    return list(shape[3], (feature) => first + feature * strides[3]);
  });
  for (const at of places.flat())
    halves[at] = random.pick(0, 0x8000) + (random.chance(0.1) ? random.int(0, 0x3000) : random.int(0x3000, 0x4000));
  // The last row is one that a causal mask hides from most queries.
  if (isFaulty)
    halves[random.pick(...random.pick(places.at(-1), random.pick(...places)))] = random.pick(HALF_NAN, 0x7c00, 0xfc00);
  const numbers = Float32Array.from(halves, numberOfHalf);
  let x = g.input(name, isHalf ? "float16" : "float32", stored, isHalf ? halves : numbers);
  if (isHalf) x = g.op("Cast", x, { to: 1 });
  x = g.op("Transpose", x, { perm: shape.map((_, axis) => order.indexOf(axis)) });
  x = g.op("Slice", [x, g.ints(start), g.ints(padded[2]), g.ints(2), g.ints(step)]);
  const rows = places.map((row) => row.map((at) => numbers[at]));
  return { x, row: (batch, head, place) => rows[(batch * shape[1] + head) * shape[2] + place] };
}

const BY_ROWS = [
  [0, 1, 2, 3],
  [0, 2, 1, 3],
  [2, 0, 1, 3],
];
const IN_PLACE = [...BY_ROWS, [0, 1, 3, 2], [3, 0, 1, 2]];
const SCATTERED = [
  [0, 2, 3, 1],
  [3, 2, 1, 0],
];

/** Keys or values whose heads are repeated, each by itself or all in turn. */
function repeated(g, random, name, [batch, shared, group, length, features], options) {
  const { x, row } = operand(g, random, name, [batch, shared, length, features], options);
  if (options.isOutput) g.outputs.push(x);
  const isTiled = random.chance(0.2);
  const all = g.op("Expand", [
    g.op("Unsqueeze", [x, g.ints(isTiled ? 1 : 2)]),
    g.ints(batch, ...(isTiled ? [group, shared] : [shared, group]), length, features),
  ]);
  return {
    x: g.op("Reshape", [all, g.ints(batch, shared * group, length, features)]),
    row: (item, head, place) => row(item, isTiled ? head % shared : floor(head / group), place),
  };
}

/** Gives the masked scores, and a function that masks one score. */
function masked(g, random, scores, shape, masking) {
  if (masking === "none") return { scores, mask: (score) => score };
  const own = shape.map((size, axis) => (masking === "causal" && axis > 1 ? size : random.pick(1, size, size)));
  const strides = stridesOf(own).map((stride, axis) => (own[axis] > 1 ? stride : 0));
  const rows = list(count(own) / own[3], (row) => {
    const end = masking === "causal" ? own[3] - own[2] + (row % own[2]) + 1 : random.int(1, 2 * own[3]);
    const first = random.chance(0.1) ? random.pick(own[3], random.int(0, own[3])) : 0;
    return list(own[3], (key) => key >= first && key < end && (masking === "causal" || random.chance(0.8)));
  });
  const indexOf = (at) => at.reduce((index, place, axis) => index + place * strides[axis], 0);
  if (masking === "chosen") {
    const [kept, filler] = [Uint8Array.from(rows.flat()), random.pick(-30, -Infinity)];
    return {
      scores: g.op("Where", [g.input("mask", "bool", own, kept), scores, g.scalar(filler)]),
      mask: (score, at) => (kept[indexOf(at)] ? score : filler),
    };
  }
  const terms = Float32Array.from(rows.flat(), (isSeen) => (isSeen ? random.real(-2, 2) : -Infinity));
  let mask = g.input("mask", "float32", own, terms);
  if (random.chance(0.5)) mask = g.op("Expand", [mask, g.ints(...shape)]);
  return { scores: g.op("Add", [scores, mask]), mask: (score, at) => score + terms[indexOf(at)] };
}

function attend(query, keys, values, weigh, zeroesNans) {
  const scores = keys.map((key, place) =>
    weigh(
      key.reduce((sum, x, i) => sum + x * query[i], 0),
      place,
    ),
  );
  const peak = max(...scores);
  const powers = scores.map((score) => exp(score - peak));
  const total = powers.reduce((sum, power) => sum + power);
  const shares = powers.map((power) => (zeroesNans && isNaN(power / total) ? 0 : power / total));
  return values[0].map((_, i) => shares.reduce((sum, share, place) => sum + share * values[place][i], 0));
}

function draw(random, { isStep, isHalf = false, isFaulty = false, isScattered = false }) {
  const g = new Graph();
  const [batch, shared, group] = [random.int(1, 2), random.int(1, 3), random.int(1, isStep ? 6 : 2)];
  const [depth, width] = list(2, () => random.pick(random.int(1, 21), random.int(1, 40)));
  const queries = isStep ? random.pick(1, 1, random.int(2, 7)) : random.int(17, 55);
  const keys = isStep ? random.pick(random.int(8, 40), random.int(126, 130), random.int(250, 400)) : random.int(2, 75);
  const shape = [batch, shared * group, queries, keys];
  const fault = isFaulty && random.pick("q", "k", "v");
  const options = (name) => ({
    orders: isScattered ? SCATTERED : name === "q" ? BY_ROWS : IN_PLACE,
    isHalf: isHalf && name !== "q",
    isFaulty: fault === name,
    isOutput: random.chance(0.15),
  });
  const q = operand(g, random, "q", [batch, shape[1], queries, depth], options("q"));
  const k = repeated(g, random, "k", [batch, shared, group, keys, depth], options("k"));
  const v = repeated(g, random, "v", [batch, shared, group, keys, width], options("v"));

  const scalesOperands = random.chance(0.5);
  const half = (x) => (scalesOperands ? g.op("Mul", [x, g.scalar(0.5)]) : x);
  let products = g.op("MatMul", [half(q.x), half(g.op("Transpose", k.x, { perm: [0, 1, 3, 2] }))]);
  if (!scalesOperands) products = g.op("Div", [products, g.scalar(4)]);
  const { scores, mask } = masked(
    g,
    random,
    products,
    shape,
    random.pick("none", "added", "chosen", "causal", "causal"),
  );
  let shares = g.op("Softmax", scores);
  const zeroesNans = random.chance(0.5);
  if (zeroesNans) shares = g.op("Where", [g.op("IsNaN", shares), g.scalar(0), shares]);
  const y = g.op("MatMul", [shares, v.x]);
  // Each other output may take three nodes.
  const mostKernels = isScattered ? Infinity : 1 + 3 * g.outputs.length;
  g.outputs.push(y);

  const expected = list(batch * shape[1], (index) => {
    const at = [floor(index / shape[1]), index % shape[1]];
    const [keyRows, valueRows] = [k, v].map(({ row }) => list(keys, (place) => row(...at, place)));
    return list(queries, (i) =>
      attend(q.row(...at, i), keyRows, valueRows, (dot, place) => mask(dot / 4, [...at, i, place]), zeroesNans),
    );
  }).flat(2);
  return { g, y, expected, mostKernels };
}

const VARIANTS = {
  "in float32": {},
  "in float16": { isHalf: true },
  "in float32, with a NaN or an infinity": { isFaulty: true },
  "in float16, with a NaN or an infinity": { isHalf: true, isFaulty: true },
  "whose heads are the last axis": { isScattered: true },
};

export const ATTENTION_TRIALS = [true, false].flatMap((isStep) =>
  Object.entries(VARIANTS).map(([name, variant]) => ({
    name: `${isStep ? "a step" : "a prompt"} over a cache ${name}`,
    isStep,
    ...variant,
  })),
);

export const drawAttention = (trial, seed) =>
  draw(seeded(1000 * ATTENTION_TRIALS.findIndex(({ name }) => name === trial.name) + seed), trial);

export const isAttended = (found, expected) =>
  found.length === expected.length && expected.every((x, i) => Object.is(x, found[i]) || abs(x - found[i]) <= 1e-5);

/** @returns {Promise<string[]>} the faults */
export async function tryAttention(loadModel, trial) {
  const faults = [];
  for (let seed = 0; seed < (trial.seeds ?? 20); seed++) {
    const { g, y, expected, mostKernels } = drawAttention(trial, seed);
    const results = [];
    for (const threads of [1, 3]) {
      const model = await loadModel(g.file(), { backend: "wasm", threads });
      const kinds = await kindsOfKernels(model, async () => results.push((await model.run(g.feeds))[y].data));
      await model.dispose();
      if (!kinds.includes(trial.isStep ? "streamed attention" : "attention") || kinds.length > mostKernels)
        faults.push(`seed ${seed}: the kernels are ${kinds}`);
    }
    if (!isAttended(results[0], expected)) faults.push(`seed ${seed}: wrong`);
    if (!results[0].every((x, i) => Object.is(x, results[1][i]))) faults.push(`seed ${seed}: the threads matter`);
  }
  return faults;
}
