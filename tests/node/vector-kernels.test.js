// Holds the SIMD kernels of signals, rankings and integers to plain JavaScript, on odd sizes and extreme values.
import { expect, test } from "@jest/globals";
import { list } from "../support/arrays.js";
import { statisticsOf, withModel } from "../support/expectations.js";
import { seeded } from "../support/random.js";
import { elementwise, writeModel } from "../support/tflite.js";

const Code = {
  SVDF: 27,
  TOPK_V2: 48,
  MAXIMUM: 55,
  MINIMUM: 57,
  EQUAL: 71,
  NOT_EQUAL: 72,
  LOG: 73,
  RFFT2D: 131,
  COMPLEX_ABS: 135,
};
const sumOf = (length, term) => list(length, term).reduce((a, b) => a + b, 0);
const integers = (shape, ...values) => ({ dtype: "int32", shape, data: Int32Array.from(values) });

/** The file of one operator, whose first operand is the input. */
function single(op, operands, results, options) {
  const inputs = list(operands.length, (i) => i);
  const outputs = list(results.length, (i) => operands.length + i);
  const tensors = [{ ...operands[0], name: "x" }, ...operands.slice(1), ...results];
  return writeModel({ tensors, inputs: [0], outputs, operators: [{ op, inputs, outputs, options }] });
}

/** Gives the outputs for each input in turn, and expects that no plain loop computed them. */
const runAll = (file, ...inputs) =>
  withModel(file, { backend: "wasm", threads: 1 }, async (model) => {
    const outputs = [];
    for (const input of inputs) outputs.push(await model.run(input));
    expect(statisticsOf(model).plainKernels).toBe(0);
    return outputs;
  });

/** Lists the elements that are over `units` in the last place from the function's value. */
function misses(actual, valueAt, units) {
  return list(actual.length, (i) => [i, actual[i], Math.fround(valueAt(i))]).filter(([, got, wanted]) => {
    const allowed = Number.isFinite(wanted) ? units * Math.max(Math.abs(wanted) * 2 ** -23, 2 ** -149) : -1;
    return !Object.is(got, wanted) && !(Math.abs(got - wanted) <= allowed);
  });
}

const SPECIAL = [0, -0, 1, -1, 2 ** -149, -(2 ** -149), 2 ** -127, 2 ** -126, 3.4e38, Infinity, -Infinity, NaN];

test("LOG is right over the whole range of float32", async () => {
  const spread = new Float32Array(Uint32Array.from(list(20001, (i) => i * 214741)).buffer);
  const x = Float32Array.from([...SPECIAL, ...spread, ...list(2000, (i) => 1 + (i - 1000) ** 3 * 2 ** -31)]);
  const [{ y }] = await runAll(writeModel(elementwise(Code.LOG, ["x"], { shape: [x.length] })), x);
  expect(misses(y.data, (i) => Math.log(x[i]), 2)).toEqual([]);
});

test.each([1, 3, 4, 7, 1001])("COMPLEX_ABS of %d numbers neither overflows nor vanishes", async (count) => {
  const random = seeded(count);
  const part = () => (random.chance(0.1) ? random.pick(...SPECIAL) : random.real(-1, 1));
  const x = Float32Array.from(list(2 * count, (i) => part() * 2 ** [0, -70, 0, 70, -140, -50][(i >> 4) % 6]));
  const file = single(Code.COMPLEX_ABS, [{ dtype: "complex64", shape: [count] }], [{ name: "y", shape: [count] }]);
  const [{ y }] = await runAll(file, x);
  expect(misses(y.data, (i) => Math.sqrt(x[2 * i] ** 2 + x[2 * i + 1] ** 2), 1)).toEqual([]);
});

test.each([2, 4, 8, 16, 32, 64, 128, 256, 512])(
  "RFFT2D of three rows of %d is their Fourier series",
  async (length) => {
    const random = seeded(length);
    const x = Float32Array.from(list(3 * length, () => random.real(-1, 1)));
    const result = { name: "y", dtype: "complex64", shape: [3, 1, length / 2 + 1] };
    const [{ y }] = await runAll(
      single(Code.RFFT2D, [{ shape: [3, 1, length] }, integers([2], 1, length)], [result]),
      x,
    );
    const errors = list(3 * (length + 2), (at) => {
      const [row, bin] = [Math.floor(at / (length + 2)), (at % (length + 2)) >> 1];
      const wave = (i) => (at % 2 ? Math.sin : Math.cos)((-2 * Math.PI * bin * i) / length);
      const wanted = sumOf(length, (i) => x[row * length + i] * wave(i));
      return Math.abs(y.data[at] - wanted) / (Math.abs(wanted) + 1e-3);
    });
    expect(Math.max(...errors)).toBeLessThan(1e-7);
  },
);

test.each([1, 2, 7, 9, 33, 301])("TOPK_V2 of %d keeps ties in order, and puts NaN last", async (length) => {
  const random = seeded(length);
  const draws = [() => random.real(-1, 1), () => random.int(-2, 2), () => random.pick(...SPECIAL), (i) => i];
  draws.push(() => random.pick(NaN, NaN, NaN, -Infinity));
  const rows = draws.map((draw) => Float32Array.from(list(length, draw)));
  for (const k of new Set([1, Math.ceil(length / 9), Math.ceil(length / 2), length])) {
    const shape = [rows.length, k];
    const results = [
      { name: "y", shape },
      { name: "at", dtype: "int32", shape },
    ];
    const file = single(Code.TOPK_V2, [{ shape: [rows.length, length] }, integers([], k)], results);
    const [{ at }] = await runAll(file, Float32Array.from(rows.flatMap((row) => [...row])));
    const before = (row) => (a, b) => Number.isNaN(row[a]) - Number.isNaN(row[b]) || row[b] - row[a] || a - b;
    expect([...at.data]).toEqual(
      rows.flatMap((row) =>
        list(length, (i) => i)
          .sort(before(row))
          .slice(0, k),
      ),
    );
  }
});

test.each([
  ["MAXIMUM", "int32", Math.max],
  ["MINIMUM", "int32", Math.min],
  ["EQUAL", "bool", (a, b) => Number(a === b)],
  ["NOT_EQUAL", "bool", (a, b) => Number(a !== b)],
])("%s of int32 does not take its bits for floats", async (name, dtype, combine) => {
  const values = [0, 1, -1, 2 ** 31 - 1, -(2 ** 31), 0x7f800000, 0x7f800001, -0x800000, -0x7fffff];
  const operands = [{ dtype: "int32", shape: [9, 1] }, integers([9], ...values)];
  const [{ y }] = await runAll(
    single(Code[name], operands, [{ name: "y", dtype, shape: [9, 9] }]),
    Int32Array.from(values),
  );
  expect([...y.data]).toEqual(values.flatMap((a) => values.map((b) => combine(a, b))));
});

test.each([
  { dtype: "int16", batch: 1, depth: 1, units: 1, rank: 1, memory: 2 },
  { dtype: "int16", batch: 3, depth: 37, units: 13, rank: 2, memory: 9 },
  { dtype: "int8", batch: 2, depth: 16, units: 5, rank: 3, memory: 7 },
])("SVDF with $units units and a state of $dtype is exact", async ({ dtype, batch, depth, units, rank, memory }) => {
  const random = seeded(units);
  const [Stored, most, zero] = dtype === "int8" ? [Int8Array, 127, -9] : [Int16Array, 32767, 0];
  const draw = (count, size) => list(count, () => random.int(-size - 1, size));
  const filters = units * rank;
  const [features, time, bias] = [
    draw(filters * depth, 127),
    draw(filters * memory, Math.min(most, 511)),
    draw(units, 9999),
  ];
  const [first, second] = dtype === "int8" ? [9, 9] : [1, 19];
  const operands = [
    { dtype: "int8", shape: [batch, depth], scale: 1, zeroPoint: 21 },
    { dtype: "int8", shape: [filters, depth], scale: 2 ** -first, data: Int8Array.from(features) },
    { dtype, shape: [filters, memory], scale: 2 ** -second, data: Stored.from(time) },
    integers([units], ...bias),
    { dtype, shape: [batch, filters * memory], scale: 1, zeroPoint: zero, isVariable: true },
  ];
  const result = { name: "y", dtype: "int8", shape: [batch, units], scale: 1, zeroPoint: -5 };
  const inputs = list(memory + 2, () => Int8Array.from(draw(batch * depth, 127)));
  const file = single(Code.SVDF, operands, [result], { tag: 6, fields: [{ int: rank }, { byte: 1 }] });

  // TFLite halves with ties upwards, and then shifts with ties away from zero.
  const requantize = (sum, bits, offset, limit) => {
    const half = Math.round(sum / 2);
    return Math.min(
      Math.max(Math.sign(half) * Math.round(Math.abs(half) / 2 ** (bits - 1)) + offset, -limit - 1),
      limit,
    );
  };
  const state = list(batch * filters, () => Array(memory).fill(0));
  const expected = inputs.map((x) => {
    state.forEach((past, i) => {
      const [row, filter] = [Math.floor(i / filters), i % filters];
      const sum = sumOf(depth, (j) => (x[row * depth + j] - 21) * features[filter * depth + j]);
      past.shift();
      past.push(requantize(sum, first, zero, most) - zero);
    });
    return list(batch * units, (i) => {
      const past = state.slice(i * rank, (i + 1) * rank).flat();
      const sum = sumOf(past.length, (j) => past[j] * time[(i % units) * past.length + j]);
      return requantize(sum + bias[i % units], second, -5, 127);
    });
  });
  expect((await runAll(file, ...inputs)).map(({ y }) => [...y.data])).toEqual(expected);
});
