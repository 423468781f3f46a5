// Products whose weights are read where a file has them, on seeded odd sizes, against plain JavaScript.
import { list } from "./arrays.js";
import { halfBits, roundToHalf, stored } from "./block-trials.js";
import { node, writeOnnx } from "./onnx.js";
import { seeded } from "./random.js";
import { kindsOfKernels } from "./statistics.js";
import { asCircle, Op, writeModel } from "./tflite.js";

// Jest makes each look-up of a global slow.
const { abs, ceil, floor, fround, max, min, round } = Math;
const { isFinite } = Number;

const [FLOAT32, GGML_Q4_0, GGML_Q8_0] = [1, -2, -4];

const floats = (count, make) => Float32Array.from(list(count, make));
const roundToEven = (x) => (abs(x % 1) === 0.5 ? 2 * round(x / 2) : round(x));
const toEightBits = (x) => round(x * 128) / 128;
const drawRows = (random) => random.pick(1, 1, random.int(2, 4), random.int(5, 15), random.int(14, 110));

/** `x` has rows of `depth`, and `weight` is a function of a column and a step. */
function multiply(x, depth, columns, weight, start = () => 0) {
  return list((x.length / depth) * columns, (i) => {
    const [first, column] = [floor(i / columns) * depth, i % columns];
    let sum = start(i);
    for (let step = 0; step < depth; step++) sum += x[first + step] * weight(column, step);
    return sum;
  });
}

/** What the rows stand for once each block is rounded to int8, as onnxruntime does it. */
function roundBlocks(x, depth, block) {
  const rounded = [];
  for (let row = 0; row < x.length; row += depth) {
    for (let first = 0; first < depth; first += block) {
      const part = x.subarray(row + first, row + min(first + block, depth));
      const peak = max(...part.map(abs));
      for (const value of part)
        rounded.push(peak === 0 ? 0 : roundToEven(fround(value * fround(127 / peak))) * fround(peak / 127));
    }
  }
  return rounded;
}

/** Names of different lengths move a graph's weights to every alignment. */
const padding = (random) => ({ description: "-".repeat(random.int(1, 16)) });

function drawBlocks(random, { bits, rounds, hasExtremes }) {
  const block = random.pick(32, 32, 64, 128, 256, 16);
  // Few bytes with a scale for each column would be expanded.
  const least = bits === 8 && !rounds ? block : 0;
  const depth = least + random.pick(block * random.int(1, 5), random.int(1, 300), random.int(1, 700));
  const [rows, columns, blocks] = [drawRows(random), random.int(3, random.pick(20, 150)), ceil(depth / block)];
  const [type, zeroKind] = [`uint${bits}`, random.pick("none", "packed", "floats")];
  const scaleType = zeroKind === "floats" ? "float32" : random.pick("float32", "float16");
  const draw = () => random.int(0, 2 ** bits - 1);
  const values = list(columns * blocks * block, draw);
  const scales = list(columns * blocks, () => (scaleType === "float16" ? roundToHalf : fround)(random.real(-1, 1)));
  // Each column's packed zero points start at a byte.
  const width = zeroKind === "packed" && bits === 4 ? blocks + (blocks % 2) : blocks;
  const drawZero = { none: () => 2 ** (bits - 1), packed: draw, floats: () => fround(random.real(0, 15)) };
  const zeros = list(columns * width, drawZero[zeroKind]);
  const weight = (column, step) =>
    (values[column * blocks * block + step] - zeros[column * width + floor(step / block)]) *
    scales[column * blocks + floor(step / block)];

  const size = hasExtremes ? random.pick(1, 1, 1e-34, 1e32) : random.pick(1, 1e-20, 1e20);
  const x = floats(rows * depth, () => size * random.real(-1, 1) * (random.chance(0.02) ? 50 : 1));
  if (depth > 2 * block) x.fill(0, block, 2 * block);
  if (hasExtremes && size === 1) x[random.int(0, x.length - 1)] = random.pick(NaN, Infinity, -Infinity);
  const [hasBias, hasResidual] = list(2, () => random.chance(0.4));
  const bias = floats(columns, () => (hasBias ? size * random.real(-9, 9) : 0));
  const residual = floats(rows * columns, () => (hasResidual ? size * random.real(-9, 9) : 0));
  const attributes = { K: depth, N: columns, bits, block_size: block, accuracy_level: rounds ? 4 : random.int(0, 3) };
  const operands = ["x", "values", "scales", zeroKind === "none" ? "" : "zeros", "", hasBias ? "bias" : ""];
  const graph = {
    nodes: [
      node("com.microsoft.MatMulNBits", operands, "product", attributes),
      hasResidual ? node("Add", ["product", "residual"], "y") : node("Identity", "product", "y"),
    ],
    inputs: [
      { name: "x", shape: [rows, depth] },
      { name: "residual", shape: [rows, columns] },
    ],
    outputs: [{ name: "y", shape: [rows, columns] }],
    initializers: [
      { name: "values", data: stored(type, values), shape: [columns, blocks, (block * bits) / 8] },
      { name: "scales", data: stored(scaleType, scales), dtype: scaleType },
      { name: "zeros", data: stored(zeroKind === "floats" ? "float32" : type, zeros) },
      { name: "bias", data: bias },
    ],
  };
  // Extreme rows are not rounded, and nor are the others of their product.
  const left = rounds && !hasExtremes ? roundBlocks(x, depth, block) : x;
  const y = multiply(left, depth, columns, weight, (i) => bias[i % columns] + residual[i]);
  return { file: writeOnnx(graph, padding(random)), inputs: { x, residual }, expected: { y }, products: 1 };
}

/** A block is a float16 scale and 32 values. The low halves of Q4_0's bytes have the first 16, plus 8. */
function drawGgml(random, { bits }) {
  const [rows, columns, depth] = [drawRows(random), random.int(3, 70), 32 * random.int(bits === 8 ? 2 : 1, 11)];
  const limit = 2 ** (bits - 1);
  const values = list(columns * depth, () => random.int(-limit, limit - 1));
  const scales = list(values.length / 32, () => roundToHalf(random.real(-1, 1)));
  const bytes = scales.flatMap((scale, block) => {
    const own = values.slice(32 * block, 32 * block + 32);
    const data = bits === 8 ? own : list(16, (i) => own[i] + 8 + 16 * (own[i + 16] + 8));
    return [halfBits(scale) & 255, halfBits(scale) >> 8, ...data];
  });
  const tensors = [
    { name: "x", shape: [rows, depth] },
    { dtype: bits === 8 ? GGML_Q8_0 : GGML_Q4_0, shape: [columns, depth], data: Uint8Array.from(bytes) },
    { name: "y", shape: [rows, columns] },
  ];
  const operators = [{ op: Op.FULLY_CONNECTED, inputs: [0, 1, -1], outputs: [2] }];
  const file = asCircle(writeModel({ tensors, inputs: [0], outputs: [2], operators }));
  const x = floats(rows * depth, () => random.real(-1, 1));
  const weight = (column, step) => values[column * depth + step] * scales[(column * depth + step) >> 5];
  return { file, inputs: { x }, expected: { y: multiply(x, depth, columns, weight) }, products: 1 };
}

/** Collects products in one graph. A small one is only read as stored beside a large one. */
class Products {
  graph = { nodes: [], inputs: [], outputs: [], initializers: [] };
  inputs = {};
  expected = {};
  products = 0;

  constructor(random, dtype, round = roundToHalf) {
    Object.assign(this, { random, dtype, round });
  }

  /** `numbers` and `data` are the same weights. They are stored by column or by step, and perhaps transposed first. */
  add({ rows, depth, columns, byColumn, numbers, data, x, hasBias = this.random.chance(0.5) }) {
    const { random, graph, dtype } = this;
    const named = (part) => `${part}${this.products}`;
    const apply = (op, input, attributes) => (graph.nodes.push(node(op, input, named(op), attributes)), named(op));
    const transposes = random.chance(0.5);
    const steps = [
      (w) => (dtype === "float16" ? apply("Cast", w, { to: FLOAT32 }) : w),
      (w) => (transposes ? apply("Transpose", w) : w),
    ];
    const weights = (random.chance(0.5) ? steps : steps.reverse()).reduce((w, step) => step(w), named("w"));
    const bias = floats(columns, () => (hasBias ? random.real(-1, 1) : 0));
    const operands = [named("x"), weights, ...(hasBias ? [named("bias")] : [])];
    graph.nodes.push(node("Gemm", operands, named("y"), { transB: Number(byColumn !== transposes) }));
    graph.inputs.push({ name: named("x"), shape: [rows, depth] });
    graph.outputs.push({ name: named("y"), shape: [rows, columns] });
    graph.initializers.push(
      { name: named("w"), dtype, data, shape: byColumn ? [columns, depth] : [depth, columns] },
      { name: named("bias"), data: bias },
    );
    x ??= floats(rows * depth, () => random.real(-1, 1));
    this.inputs[named("x")] = x;
    const weight = (column, step) => numbers[byColumn ? column * depth + step : step * columns + column];
    this.expected[named("y")] = multiply(x, depth, columns, weight, (i) => bias[i % columns]);
    this.products++;
  }

  /** The weights repeat after a prime number of them, which is quicker to draw. */
  addRandom(rows, depth, columns, byColumn) {
    const { random, dtype } = this;
    const some = list(min(depth * columns, 4099), () => this.round(random.real(-1, 1)));
    const [numbers, data] = [Float32Array.from(some), stored(dtype, some)].map((part) => {
      const all = new part.constructor(depth * columns);
      for (let at = 0; at < all.length; at += part.length) all.set(part.subarray(0, all.length - at), at);
      return all;
    });
    this.add({ rows, depth, columns, byColumn, numbers, data });
    return numbers;
  }

  /** Adds so many times 8 MiB, counted as float32. */
  addLarge(rows, byColumn, times = 1) {
    const [depth, columns] = [this.random.int(500, 540), this.random.int(4200 * times, 4240 * times)];
    return { numbers: this.addRandom(rows, depth, columns, byColumn), width: byColumn ? depth : columns };
  }

  finish() {
    return { ...this, file: writeOnnx(this.graph, padding(this.random)) };
  }
}

function drawFloats(random, { dtype, isHalved }, seed) {
  const all = new Products(random, dtype, isHalved ? toEightBits : roundToHalf);
  if (dtype === "float16") all.addLarge(1, seed % 2 === 0, 8);
  else all.addLarge(random.int(2, 3), seed % 2 === 0);
  for (let i = 0; i < 16; i++) {
    const rows = dtype === "float16" ? drawRows(random) : random.int(1, 4);
    all.addRandom(rows, random.int(40, random.pick(50, 300)), random.int(55, random.pick(64, 130)), i % 2 === 0);
  }
  // One weight at the very end has all its digits, and is the only one that counts.
  for (const depth of isHalved ? [41, 42, 43, 44] : []) {
    const numbers = floats(depth * 55, (i) => (i === depth * 55 - 1 ? 1 + 2 ** -8 : 0));
    all.add({ rows: 1, depth, columns: 55, byColumn: true, numbers, data: numbers, hasBias: false });
  }
  return all.finish();
}

function drawTied(random, { dtype }, seed) {
  const all = new Products(random, dtype);
  const { numbers, width } = all.addLarge(seed % 4 < 2 ? 1 : random.int(5, 7), seed % 2 === 0);
  const ids = Int32Array.from(list(3, () => random.int(0, 499)));
  all.graph.nodes.push(node("Gather", ["w0", "ids"], "picked"), node("Cast", "picked", "rows", { to: FLOAT32 }));
  all.graph.inputs.push({ name: "ids", dtype: "int32", shape: [3] });
  all.graph.outputs.push({ name: "rows", shape: [3, width] });
  all.inputs.ids = ids;
  all.expected.rows = [...ids].flatMap((id) => [...numbers.subarray(id * width, (id + 1) * width)]);
  all.graph.nodes.push(
    node("Transpose", "w0", "turned"),
    node("Gather", ["turned", "ids"], "across"),
    node("Cast", "across", "columns", { to: FLOAT32 }),
  );
  const height = numbers.length / width;
  all.graph.outputs.push({ name: "columns", shape: [3, height] });
  all.expected.columns = [...ids].flatMap((id) => list(height, (i) => numbers[i * width + id]));
  return all.finish();
}

/** Each column has one of the 65,536 numbers, and zeros. */
function drawEveryHalf(random, _trial, seed) {
  const all = new Products(random, "float16");
  const [rows, depth, columns, byColumn] = [seed % 4 < 2 ? 1 : 5, 33, 2 ** 16, seed % 2 === 0];
  const [numbers, data] = [new Float32Array(depth * columns), new Uint16Array(depth * columns)];
  for (let bits = 0; bits < columns; bits++) {
    const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
    const finite = (exponent === 0 ? fraction : 1024 + fraction) * 2 ** (max(exponent, 1) - 25);
    const at = byColumn ? bits * depth + (bits % depth) : (bits % depth) * columns + bits;
    numbers[at] = (bits >> 15 ? -1 : 1) * (exponent < 31 ? finite : fraction === 0 ? Infinity : NaN);
    data[at] = bits;
  }
  all.add({ rows, depth, columns, byColumn, numbers, data, x: floats(rows * depth, () => 1), hasBias: false });
  return { ...all.finish(), share: 0 };
}

const DRAWS = { blocks: drawBlocks, ggml: drawGgml, floats: drawFloats, tied: drawTied, everyHalf: drawEveryHalf };

function agrees(data, expected, share) {
  const tolerance = share * expected.reduce((most, value) => (isFinite(value) ? max(most, abs(value)) : most), 0);
  const isNear = (value, i) => (isFinite(value) ? abs(data[i] - value) <= tolerance : Object.is(data[i], value));
  return data.length === expected.length && expected.every(isNear);
}

/** @returns {Promise<string[]>} the faults */
export async function tryStored(loadModel, trial) {
  const faults = [];
  for (let seed = 0; seed < trial.seeds; seed++) {
    const drawn = DRAWS[trial.draw](seeded(100 * trial.name.length + seed), trial, seed);
    const { file, inputs, expected, products, share = 1e-5 } = drawn;
    let first;
    for (const threads of [1, 3]) {
      const model = await loadModel(file, { backend: "wasm", threads });
      let outputs;
      const kinds = await kindsOfKernels(model, async () => (outputs = await model.run(inputs)));
      const kernels = kinds.filter((kind) => kind === "stored");
      await model.dispose();
      first ??= outputs;
      const fail = (what) => faults.push(`seed ${seed}, ${threads} threads: ${what}`);
      if (kernels.length !== products) fail(`${kernels.length} of ${products} are read as stored`);
      for (const [name, values] of Object.entries(expected)) {
        if (!agrees(outputs[name].data, values, share)) fail(`${name} is wrong`);
        if (!agrees(outputs[name].data, first[name].data, 0)) fail(`${name} depends on the threads`);
      }
    }
  }
  return faults;
}

export const STORED_TRIALS = [
  ...[4, 8].flatMap((bits) =>
    [false, true].flatMap((rounds) => {
      const name = `MatMulNBits of ${bits} bits${rounds ? " that may round its input" : ""}`;
      return [
        { name, draw: "blocks", bits, rounds, seeds: 40 },
        { name: `${name}, on extreme inputs`, draw: "blocks", bits, rounds, hasExtremes: true, seeds: 12 },
      ];
    }),
  ),
  ...[4, 8].map((bits) => ({ name: `GGML's Q${bits}_0`, draw: "ggml", bits, seeds: 12 })),
  ...["float32", "float16"].flatMap((dtype) => [
    { name: `Gemm of ${dtype}`, draw: "floats", dtype, seeds: 2 },
    { name: `a tied table of ${dtype}`, draw: "tied", dtype, seeds: 4 },
  ]),
  { name: "Gemm of float32 that came from bfloat16", draw: "floats", dtype: "float32", isHalved: true, seeds: 2 },
  { name: "every float16", draw: "everyHalf", seeds: 4 },
];
