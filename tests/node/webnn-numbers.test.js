// Numerical edges of the builder's operators. Expected values are JavaScript's own, in doubles and bigints.

import { describe, expect, test } from "@jest/globals";
import { buildModel } from "tensorlane/graph";
import { arrayTypes } from "../support/cases.js";

const [MIN, MAX] = [-(2 ** 31), 2 ** 31 - 1];

function expectWithinUlps(actual, expected, ulps) {
  const [a, b] = [actual, expected].map((values) => new Int32Array(Float32Array.from(values, Math.abs).buffer));
  const isOff = (value, i) =>
    !Object.is(value, expected[i]) && !(Math.abs(Math.sign(value) * a[i] - Math.sign(expected[i]) * b[i]) <= ulps);
  expect(actual.flatMap((value, i) => (isOff(value, i) ? [[i, value, expected[i]]] : []))).toEqual([]);
}

describe.each([
  ["wasm", false],
  ["reference", false],
  ["wasm", true],
])("on %s (constant operands: %s)", (backend, areConstant) => {
  /** Each operand is its type and its values. */
  async function compute(apply, ...operands) {
    const inputs = [];
    const model = await buildModel(
      (b) => {
        const made = operands.map(([dataType, values], index) => {
          const [descriptor, data] = [{ dataType, shape: [values.length] }, arrayTypes[dataType].from(values)];
          if (areConstant) return b.constant(descriptor, data);
          inputs.push(data);
          return b.input(`x${index}`, descriptor);
        });
        return typeof apply === "string" ? b[apply](...made) : apply(b, ...made);
      },
      { backend },
    );
    const { output } = await model.run(inputs);
    await model.dispose();
    return [...output.data];
  }

  const WIDE = [-1e30, -200, -103, -95, -87, -50, -20, -5, -1e-3, -1e-20, 0, 1e-20, 1e-3, 5, 20, 88, 200, 1e30].map(
    Math.fround,
  );

  test.each([
    ["sigmoid", (x) => 1 / (1 + Math.exp(-x)), 4],
    ["exp", Math.exp, 4],
    ["tanh", Math.tanh, 16],
    ["softplus", (x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x))), 4],
    ["softsign", (x) => x / (1 + Math.abs(x)), 3],
    ["elu", (x) => (x < 0 ? Math.expm1(x) : x), 18],
  ])("%s, far into its tails", async (method, exact, ulps) => {
    const inputs = [...WIDE, NaN];
    expectWithinUlps(await compute(method, ["float32", inputs]), inputs.map(exact), ulps);
  });

  test("gelu is its input or 0 far out, and close to the true function between", async () => {
    const far = [16, 20, 1e10, 3e38].map(Math.fround);
    expectWithinUlps(
      await compute("gelu", ["float32", [...far, ...far.map((x) => -x), NaN]]),
      [...far, 0, 0, 0, 0, NaN],
      0,
    );
    // x times the normal distribution's tables.
    const known = [
      [-5, 2.866516e-7],
      [-3, 1.349898e-3],
      [-1, 0.15865525],
      [2, 0.97724987],
    ];
    const results = await compute("gelu", ["float32", known.map(([x]) => x)]);
    for (const [i, [x, share]] of known.entries()) expect(Math.abs(results[i] - x * share)).toBeLessThan(4e-7);
  });

  test.each([[[1000, 999, 900, -1000]], [[-1e4, -1e4 - 80, -1e4 - 1]], [[3e38, -3e38, -Infinity]]])(
    "softmax and reduceLogSumExp of %j",
    async (values) => {
      const peak = Math.max(...values);
      const sum = values.reduce((total, x) => total + Math.exp(x - peak), 0);
      expectWithinUlps(
        await compute((b, x) => b.softmax(x, 0), ["float32", values]),
        values.map((x) => Math.exp(x - peak) / sum),
        6,
      );
      expectWithinUlps(await compute("reduceLogSumExp", ["float32", values]), [peak + Math.log(sum)], 2);
    },
  );

  test("int32 keeps every bit", async () => {
    const [a, b] = [
      [MAX, MIN, MAX - 1, 16777217, MIN, -7, 5],
      [1, -1, MAX, 16777216, MAX, 2, 0],
    ];
    const exact = {
      add: (x, y) => (x + y) | 0,
      sub: (x, y) => (x - y) | 0,
      mul: Math.imul,
      div: (x, y) => (x / y) | 0,
      max: Math.max,
      min: Math.min,
      greater: (x, y) => Number(x > y),
      equal: () => 0,
    };
    for (const [method, apply] of Object.entries(exact))
      expect([method, await compute(method, ["int32", a], ["int32", b])]).toEqual([
        method,
        a.map((x, i) => apply(x, b[i])),
      ]);
    expect(await compute("relu", ["int32", a])).toEqual(a.map((x) => Math.max(x, 0)));
    expect(await compute("reduceSum", ["int32", [MAX, -1, -16777217]])).toEqual([MAX - 16777218]);
    expect(await compute((g, x) => g.argMax(x, 0), ["int32", [MAX - 1, MAX, 0]])).toEqual([1]);
    expect(
      await compute((g, x) => g.clamp(x, { minValue: MIN + 1, maxValue: MAX - 1 }), ["int32", [MIN, MAX]]),
    ).toEqual([MIN + 1, MAX - 1]);
    expect(await compute("pow", ["int32", [3, 2, -1, -1, 1]], ["int32", [19, -1, -3, MIN, -5]])).toEqual([
      3 ** 19,
      0,
      -1,
      1,
      1,
    ]);
  });

  test("64-bit integers keep every bit", async () => {
    const top = 2n ** 64n - 1n;
    expect(await compute("max", ["uint64", [top, 1n]], ["uint64", [2n, top - 1n]])).toEqual([top, top - 1n]);
    expect(await compute((b, x) => b.pad(x, [1], [0], { value: top - 1n }), ["uint64", [1n]])).toEqual([top - 1n, 1n]);
    const bounds = { minValue: -(2n ** 70n), maxValue: 2n ** 62n + 1n };
    expect(await compute((b, x) => b.clamp(x, bounds), ["int64", [-(2n ** 63n), 2n ** 62n + 2n]])).toEqual([
      -(2n ** 63n),
      2n ** 62n + 1n,
    ]);
    const pool = (b, x) => b.maxPool2d(b.reshape(x, [1, 1, 1, 3]), { windowDimensions: [1, 2], padding: [0, 0, 1, 0] });
    expect(await compute(pool, ["int64", [-5n, 2n ** 62n + 1n, 2n ** 62n]])).toEqual([
      -5n,
      2n ** 62n + 1n,
      2n ** 62n + 1n,
    ]);
  });

  test("a cast truncates and saturates to an integer, wraps between integers, and rounds ties to even", async () => {
    const cast = (type, operand) => compute((b, x) => b.cast(x, type), operand);
    expect(await cast("int32", ["float32", [1.9, -1.9, 3e9, -3e9, NaN]])).toEqual([1, -1, MAX, MIN, 0]);
    expect(await cast("int8", ["int32", [129, -129, MAX]])).toEqual([-127, 127, -1]);
    expect(await cast("float32", ["uint32", [2 ** 32 - 1, 16777217, 16777219]])).toEqual([2 ** 32, 16777216, 16777220]);
    expect(await cast("float16", ["float32", [2049, 2051, 65519, 65520, 2 ** -25, 3 * 2 ** -25]])).toEqual([
      0x6800, 0x6802, 0x7bff, 0x7c00, 0, 2,
    ]);
  });

  test.each([0.5, -0.5, 6])(
    "quantizing with the scale %d rounds ties to even before the zero point, and saturates",
    async (scale) => {
      const steps = [0.5, 1.5, 2.5, -0.5, -1.5, 3.5, 1e9, -1e9];
      const quantize = (b, x) =>
        b.quantizeLinear(x, b.reshape(b.constant("float32", scale), [1]), b.reshape(b.constant("int8", 1), [1]));
      expect(await compute(quantize, ["float32", steps.map((step) => step * scale)])).toEqual([
        1, 3, 3, 1, -1, 5, 127, -128,
      ]);
    },
  );

  test("dequantizing int32 does not overflow", async () => {
    const operands = [
      ["int32", [MAX, MIN]],
      ["float32", [0.5]],
      ["int32", [-(2 ** 30)]],
    ];
    expect(await compute("dequantizeLinear", ...operands)).toEqual([Math.fround((MAX + 2 ** 30) / 2), -(2 ** 29)]);
  });

  const scalar = (b, dataType, value, rank = 2) => b.reshape(b.constant(dataType, value), Array(rank).fill(1));
  const reals = (b, x) =>
    b.dequantizeLinear(x, scalar(b, "float32", 1, x.shape.length), scalar(b, x.dataType, 0, x.shape.length));
  const rounded = (b, x, scale) => b.quantizeLinear(x, scalar(b, "float32", scale), scalar(b, "int8", 0));
  const filled = (b, dataType, shape, value) =>
    b.constant({ dataType, shape }, new arrayTypes[dataType](shape.reduce((m, n) => m * n)).fill(value));

  test("a product between quantizations rounds once, with ties to even", async () => {
    const product = (scale) => (b, x) =>
      rounded(b, b.matmul(reals(b, b.reshape(x, [4, 1])), reals(b, filled(b, "int8", [1, 1], 1))), scale);
    expect(await compute(product(2), ["int8", [1, 5, 9, -13]])).toEqual([0, 2, 4, -6]);
    expect(await compute(product(4), ["int8", [1, 5, 6, 10]])).toEqual([0, 1, 2, 2]);
  });

  test.each([
    [2, MAX],
    [40_000, 0],
  ])("a product between quantizations, of %d terms and the bias %d, does not overflow", async (terms, bias) => {
    const product = (b, x) => {
      const options = { bTranspose: true, c: reals(b, filled(b, "int32", [1], bias)) };
      const weights = reals(b, filled(b, "uint8", [1, terms], 255));
      return rounded(b, b.gemm(reals(b, b.reshape(x, [1, terms])), weights, options), 2 ** 26);
    };
    const expected = Math.round((terms * 255 * 255 + bias) / 2 ** 26);
    expect(await compute(product, ["uint8", Array(terms).fill(255)])).toEqual([expected]);
  });

  test("an average is right where a window reaches the padding on both sides", async () => {
    const options = { windowDimensions: [4, 1], strides: [2, 1], padding: [3, 3, 0, 0] };
    const pool = (b, x) => b.averagePool2d(b.reshape(x, [1, 1, 2, 1]), options);
    expect(await compute(pool, ["float32", [1, 2]])).toEqual([1, 1.5, 2]);
  });

  test.each([3, 4])("a transposed convolution may give less than its stride of %d", async (size) => {
    const options = { strides: [size, size], padding: [1, size - 2, 1, size - 2] };
    const spread = (b, x) =>
      b.convTranspose2d(b.reshape(x, [1, 2, 1, 1]), filled(b, "float32", [2, 3, size, size], 2), options);
    expect(await compute(spread, ["float32", [1, 2]])).toEqual([6, 6, 6]);
  });

  test.each([5, 70_000])("indices into %d elements count from the end, and stop at the ends", async (size) => {
    const pick = (b, x, indices) => b.gatherND(x, b.reshape(indices, [5, 1]));
    const operands = [
      ["int32", Array.from(Array(size).keys())],
      ["int64", [3n, -2n, 2n ** 40n, -(2n ** 40n), 0n]],
    ];
    expect(await compute(pick, ...operands)).toEqual([3, size - 2, size - 1, 0, 0]);
  });

  test("a NaN passes through clamp, relu and max", async () => {
    for (const apply of [
      (b, x) => b.clamp(x, { minValue: -1, maxValue: 1 }),
      "relu",
      (b, x) => b.max(b.constant("float32", 0), x),
    ])
      expect(await compute(apply, ["float32", [NaN, 1]])).toEqual([NaN, 1]);
  });
});
