// Products and lookups with block-quantized weights, on seeded odd sizes, against plain JavaScript.
import { count, list } from "./arrays.js";
import { seeded } from "./random.js";

// Jest makes each look-up of a global slow.
const { abs, ceil, floor, fround, log2, max, round } = Math;

const RANGES = { int4: [-8, 7], uint4: [0, 15], int8: [-128, 127], uint8: [0, 255] };

/** The exponent of the last place of the nearest float16. */
const lastPlace = (x) => max(floor(log2(abs(x))), -14) - 10;

/** The nearest float16, with ties to even. */
export function roundToHalf(x) {
  const unit = 2 ** lastPlace(x);
  const steps = round(x / unit);
  const rounded = (abs(x / unit - steps) === 0.5 && steps % 2 !== 0 ? steps - 1 : steps) * unit;
  return abs(rounded) > 65504 ? rounded * Infinity : rounded;
}

/** The bits of a finite number that is a float16 already. */
export const halfBits = (x) => (x < 0 ? 0x8000 : 0) + ((lastPlace(x) + 24) << 10) + abs(x) / 2 ** lastPlace(x);

/** The numbers as WebNN and TFLite store them. */
export function stored(dataType, numbers) {
  if (dataType === "float32") return Float32Array.from(numbers);
  if (dataType === "float16") return Uint16Array.from(numbers, halfBits);
  if (dataType.endsWith("8")) return Uint8Array.from(numbers);
  return Uint8Array.from(list(ceil(numbers.length / 2), (i) => (numbers[2 * i] & 15) | (numbers[2 * i + 1] << 4)));
}

/**
 * A matrix of `columns` by `depth` in blocks along its depth. Each part is a function of a column and a step or block,
 * and `weight` gives what they stand for.
 */
function drawMatrix(random, { dataType, scaleType }, columns, blocks, block) {
  const table = (width, make) => {
    const numbers = list(columns * width, make);
    return (column, index) => numbers[column * width + index];
  };
  const narrow = scaleType === "float16" ? roundToHalf : fround;
  // The smallest scales give subnormal float16 weights, and the largest are rounded in another way.
  const [size, least, hasZeros] = [
    random.pick(0.1, 0.1, 1e-5, dataType.endsWith("4") ? 1000 : 10),
    random.pick(-1, 0.1),
    random.chance(0.6),
  ];
  const value = table(blocks * block, () => random.int(...RANGES[dataType]));
  const scale = table(blocks, () => narrow(size * random.real(least, 1)));
  const zero = table(blocks, () => (hasZeros ? random.int(...RANGES[dataType]) : 0));
  const weight = table(blocks * block, (i) => {
    const [column, step] = [floor(i / (blocks * block)), i % (blocks * block)];
    const index = floor(step / block);
    return narrow((value(column, step) - zero(column, index)) * scale(column, index));
  });
  return { columns, blocks, block, depth: blocks * block, dataType, scaleType, value, scale, zero, weight };
}

/** The matrix through `dequantizeLinear`. It is stored as [columns, depth] or its transpose, perhaps with an axis of blocks. */
function dequantize(b, matrix, { byColumn, hasBlockAxis }) {
  const { columns, blocks, block, depth, dataType, scaleType } = matrix;
  const constant = (type, part, inner) => {
    const width = blocks * inner;
    const sizes = hasBlockAxis ? [blocks, inner] : [width];
    const at = (i) => (byColumn ? part(floor(i / width), i % width) : part(i % columns, floor(i / columns)));
    const shape = byColumn ? [columns, ...sizes] : [...sizes, columns];
    return b.constant({ dataType: type, shape }, stored(type, list(count(shape), at)));
  };
  const parameters = [constant(scaleType, matrix.scale, 1), constant(dataType, matrix.zero, 1)];
  const weights = b.dequantizeLinear(constant(dataType, matrix.value, block), ...parameters);
  return b.reshape(weights, byColumn ? [columns, depth] : [depth, columns]);
}

function drawProduct(random, types) {
  const block = random.pick(32, 32, 16, 128, random.int(4, 21), random.int(1, 70));
  const matrix = drawMatrix(random, types, random.pick(random.int(1, 40), random.int(33, 70)), random.int(1, 5), block);
  const { columns, depth } = matrix;
  const rows = random.pick(1, 1, 2, random.int(3, 11), random.int(12, 100));
  const form = { byColumn: random.chance(0.5), hasBlockAxis: random.chance(0.5) };
  const [isGemm, bTranspose, relu] = list(3, () => random.chance(0.5));
  const biasKind = isGemm ? random.pick("none", "constant", "input") : "none";
  const x = Float32Array.from(list(rows * depth, () => random.real(-1, 1)));
  const bias = Float32Array.from(list(columns, () => (biasKind === "none" ? 0 : random.real(-1e-4, 1e-4))));
  function build(b) {
    const input = b.input("x", { dataType: "float32", shape: [rows, depth] });
    let weights = dequantize(b, matrix, form);
    if (form.byColumn !== (isGemm && bTranspose)) weights = b.transpose(weights);
    weights = b.cast(weights, "float32");
    const described = { dataType: "float32", shape: [columns] };
    const c = { input: b.input("bias", described), constant: b.constant(described, bias) }[biasKind];
    const y = isGemm ? b.gemm(input, weights, { bTranspose, c }) : b.matmul(input, weights);
    return relu ? b.relu(y) : y;
  }
  const expected = list(rows * columns, (i) => {
    const [start, column] = [floor(i / columns) * depth, i % columns];
    let sum = bias[column];
    for (let step = 0; step < depth; step++) sum += x[start + step] * matrix.weight(column, step);
    return sum;
  });
  // Rounding the weights to float16, or not, makes a difference of over 1e-4 of the largest sum.
  const tolerance = 1e-5 * expected.reduce((most, sum) => max(most, abs(sum)), 0);
  return { build, inputs: { x, bias }, expected: relu ? expected.map((sum) => max(sum, 0)) : expected, tolerance };
}

function drawLookup(random, types) {
  const matrix = drawMatrix(random, types, random.int(1, 90), random.int(1, 4), random.pick(32, random.int(1, 33)));
  const { columns, depth } = matrix;
  const ids = Int32Array.from(list(random.int(1, 9), () => random.int(-columns, columns - 1)));
  const form = { byColumn: random.chance(0.7), hasBlockAxis: random.chance(0.5) };
  const [isConstant, transposesFirst] = list(2, () => random.chance(0.3));
  function build(b) {
    const described = { dataType: "int32", shape: [ids.length] };
    const given = b.input("ids", described);
    const indices = isConstant ? b.constant(described, ids) : given;
    const table = dequantize(b, matrix, form);
    if (form.byColumn || transposesFirst)
      return b.cast(b.gather(form.byColumn ? table : b.transpose(table), indices), "float32");
    return b.cast(b.transpose(b.gather(table, indices, { axis: 1 })), "float32");
  }
  const expected = [...ids].flatMap((id) => list(depth, (step) => matrix.weight((id + columns) % columns, step)));
  return { build, inputs: { ids }, expected, tolerance: 0 };
}

const DRAWS = { "a product": drawProduct, "a lookup": drawLookup };
const ON_THE_CPU = [{ backend: "reference" }, { backend: "wasm", threads: 1 }, { backend: "wasm", threads: 3 }];

/** @returns {Promise<string[]>} the faults */
export async function tryBlocks(buildModel, { name, seeds, ...types }, backends = ON_THE_CPU) {
  const faults = [];
  const first = 1000 * Object.keys(RANGES).indexOf(types.dataType) + (types.scaleType === "float16" ? 500 : 0);
  for (let seed = first; seed < first + seeds; seed++) {
    const { build, inputs, expected, tolerance } = DRAWS[name](seeded(seed), types);
    for (const options of backends) {
      const model = await buildModel(build, options);
      const { data } = (await model.run(inputs).finally(() => model.dispose())).output;
      if (data.length !== expected.length || !expected.every((value, i) => abs(data[i] - value) <= tolerance))
        faults.push(`seed ${seed}: ${JSON.stringify(options)}`);
    }
  }
  return faults;
}

export const BLOCK_TRIALS = Object.keys(DRAWS).flatMap((name) =>
  Object.keys(RANGES).flatMap((dataType) =>
    ["float32", "float16"].map((scaleType) => ({ name, dataType, scaleType, seeds: name === "a product" ? 16 : 5 })),
  ),
);
