// Options that are valid, but far from the usual. XNNPACK and our own kernels count in 32 bits, and have limits that the
// reference backend lacks. This also runs under AddressSanitizer, so its tensors are modest.
import { describe, expect, test } from "@jest/globals";
import { buildModel } from "tensorlane/graph";
import { failure, statisticsOf, withModel } from "../support/expectations.js";
import { activation, convolution, fullyConnected, randomTensor, stack } from "../support/layers.js";
import { seeded } from "../support/random.js";
import { Op, writeModel } from "../support/tflite.js";

const Code = {
  ...Op,
  AVERAGE_POOL_2D: 1,
  DEQUANTIZE: 6,
  MAX_POOL_2D: 17,
  RESIZE_BILINEAR: 23,
  PAD: 34,
  MEAN: 40,
  SUB: 41,
  ARG_MAX: 56,
  TRANSPOSE_CONV: 67,
  SUM: 74,
  QUANTIZE: 114,
};
const DTYPES = ["float32", "int8", "uint8"];
const MOST = 2 ** 31 - 1;
const BACKENDS = [{ backend: "reference" }, { backend: "wasm", threads: 1 }, { backend: "wasm", threads: 3 }];

const integers = (...values) => ({ dtype: "int32", shape: [values.length], data: Int32Array.from(values) });
const pair = (draw) => [draw(), draw()];
const dataFor = (random, x) => randomTensor(random, x.dtype, x.shape).data;

/** The first element that is further from what is expected than a step, or for floats than a sum's rounding errors. */
function departure(actual, expected) {
  if (String(actual.shape) !== String(expected.shape)) return `the shape is ${actual.shape}, not ${expected.shape}`;
  const [got, wanted] = [actual.data, expected.data];
  const largest = () => wanted.reduce((most, x) => Math.max(most, Number.isFinite(x) ? Math.abs(x) : 0), 1);
  const allowed = expected.dtype === "float32" ? 1e-5 * largest() : 1;
  const index = wanted.findIndex((x, i) => !Object.is(got[i], x) && !(Math.abs(got[i] - x) <= allowed));
  return index < 0 ? undefined : `element ${index} is ${got[index]}, not ${wanted[index]}`;
}

/** `run` gives a model's outputs under some options. */
async function expectAgreementOf(run, label) {
  const expected = await run(BACKENDS[0]);
  for (const options of BACKENDS.slice(1)) {
    const actual = await run(options);
    const faults = Object.keys(expected).flatMap((name) => departure(actual[name], expected[name]) ?? []);
    expect({ label, options, faults }).toEqual({ label, options, faults: [] });
  }
}

const expectAgreement = (file, data, label) =>
  expectAgreementOf((options) => withModel(file, options, (model) => model.run(data)), label);

/** Tries the layers that `draw` gives for a small image, with each of some seeds. */
async function expectAgreementOnImages(dtype, seeds, draw) {
  for (let seed = 0; seed < seeds; seed++) {
    const random = seeded(seed);
    const sides = pair(() => random.pick(1, 2, random.int(3, 12)));
    const x = activation(random, dtype, [random.int(1, 2), ...sides, random.pick(1, 2, 3, 4, 8, 17)]);
    await expectAgreement(stack(x, draw(random, x)), dataFor(random, x), `seed ${seed}`);
  }
}

/** With "same" padding. */
function pool(op, x, size, stride) {
  const [batch, height, width, channels] = x.shape;
  const fields = [{ byte: 0 }, ...[stride[1], stride[0], size[1], size[0]].map((int) => ({ int }))];
  const shape = [batch, Math.ceil(height / stride[0]), Math.ceil(width / stride[1]), channels];
  return { op, options: { tag: 5, fields }, operands: [], y: { ...x, shape } };
}

/** The file that spreads "x" with one filter over an output of each of the `sizes`. */
function transposed(random, x, { size, stride, channels, sizes, padding }) {
  const { operands, y } = convolution(random, x, { size, channels });
  const fields = [{ byte: Number(padding === "valid") }, { int: stride[1] }, { int: stride[0] }];
  const tensors = [{ ...x, name: "x" }, ...operands];
  const operators = sizes.map((sides, index) => {
    const shape = [x.shape[0], ...sides, channels];
    const last = tensors.push(integers(...shape), { ...y, shape, name: `y${index}` }) - 1;
    return { op: Code.TRANSPOSE_CONV, options: { tag: 49, fields }, inputs: [last - 1, 1, 0, 2], outputs: [last] };
  });
  return writeModel({ tensors, inputs: [0], outputs: operators.map(({ outputs }) => outputs[0]), operators });
}

const far = (random) => random.pick(1, 1, 2, 3, 13, 2 ** 16, 2 ** 28, 2 ** 28 + 1, 2 ** 30, MOST);

describe.each(DTYPES)("in %s", (dtype) => {
  test("convolutions with any stride and dilation", () =>
    expectAgreementOnImages(dtype, 40, (random, x) => {
      const size = pair(() => random.pick(1, 2, 3, 3, 8));
      const dilation = size.map((taps) => Math.min(far(random), Math.floor((MOST - 1) / Math.max(taps - 1, 1))));
      const depthwise = random.chance(0.5);
      const channels = depthwise ? x.shape[3] * random.pick(1, 1, 2) : random.pick(1, 2, 9);
      return [convolution(random, x, { size, dilation, stride: pair(() => far(random)), depthwise, channels })];
    }));

  test("pools with any window and stride", () =>
    expectAgreementOnImages(dtype, 30, (random, x) => {
      const size = [1, 2].map((axis) => random.pick(far(random), 2 * x.shape[axis] + random.int(-1, 9)));
      const stride = pair(() => far(random));
      return [pool(random.pick(Code.AVERAGE_POOL_2D, Code.MAX_POOL_2D), x, size, stride)];
    }));

  test("convolutions whose windows are mostly padding", () =>
    expectAgreementOnImages(dtype, 10, (random, x) => {
      const [top, bottom, left, right] = Array.from({ length: 4 }, () => random.pick(0, 1, 9, 30));
      const [batch, height, width, channels] = x.shape;
      const y = { ...x, shape: [batch, top + height + bottom, left + width + right, channels] };
      const amounts = { ...integers(0, 0, top, bottom, left, right, 0, 0), shape: [4, 2] };
      const [size, stride] = [pair(() => random.int(1, 3)), pair(() => random.pick(1, 2, 11))];
      return [
        { op: Code.PAD, operands: [amounts], y },
        convolution(random, y, { size, stride, channels, depthwise: random.chance(0.5) }),
      ];
    }));

  test("transposed convolutions whose outputs are any size", async () => {
    for (let seed = 0; seed < 20; seed++) {
      const random = seeded(seed);
      const x = activation(random, dtype, [random.int(1, 2), ...pair(() => random.int(1, 4)), random.pick(1, 3, 9)]);
      const file = transposed(random, x, {
        size: pair(() => random.pick(1, 2, 3, 9)),
        stride: pair(() => random.pick(1, 2, 2, 3, 5, far(random))),
        channels: random.pick(1, 2, 9),
        sizes: [pair(() => random.int(1, 14)), pair(() => random.int(1, 14))],
        padding: random.pick("same", "valid"),
      });
      await expectAgreement(file, dataFor(random, x), `seed ${seed}`);
    }
  });

  test("one transposed filter gives outputs of several sizes from the same input", () => {
    const random = seeded(0);
    const x = activation(random, dtype, [1, 4, 4, 3]);
    const sizes = [11, 13, 12].map((side) => [side, side]);
    const file = transposed(random, x, { size: [2, 2], stride: [3, 3], channels: 4, sizes, padding: "valid" });
    return expectAgreement(file, dataFor(random, x));
  });

  test("products with very many inputs, or outputs", async () => {
    const random = seeded(0);
    for (const [inputs, outputs] of [
      [2 ** 18 + 1, 1],
      [1, 2 ** 14 + 1],
    ]) {
      const x = activation(random, dtype, [1, inputs]);
      // Few are not 0, so that the order of the sums does not matter.
      const data = dataFor(random, x).map((value, i) => (i % 4096 === 0 ? value : (x.zeroPoint ?? 0)));
      await expectAgreement(stack(x, [fullyConnected(random, x, outputs)]), data);
    }
  });
});

describe("depthwise layers of unusual sizes need no reference kernel", () => {
  test.each([
    ["a widely dilated filter on many channels", [1, 20, 90, 2048], { size: [3, 3], dilation: [9, 9] }],
    ["a tall filter", [1, 300, 2, 3], { size: [290, 1] }],
    ["a long signal", [1, 1, 1_100_000, 2], { size: [1, 3], stride: [1, 2] }],
    ["a bank of filters", [1, 1, 4000, 2], { size: [1, 64], stride: [1, 32], channels: 66 }],
  ])(
    "%s",
    async (_name, shape, options) => {
      const random = seeded(0);
      const x = activation(random, "int8", shape);
      const file = stack(x, [convolution(random, x, { channels: shape[3], depthwise: true, ...options })]);
      await expectAgreement(file, dataFor(random, x));
      expect(await withModel(file, BACKENDS[1], statisticsOf)).toMatchObject({ plainKernels: 0 });
    },
    60_000,
  );
});

test("a linear resize keeps an infinity that fills its image", () => {
  const resize = { op: Code.RESIZE_BILINEAR, operands: [integers(5, 7)], options: { tag: 15, fields: [] } };
  const file = stack({ shape: [1, 2, 3, 1] }, [{ ...resize, y: { shape: [1, 5, 7, 1] } }]);
  return expectAgreement(file, new Float32Array(6).fill(-Infinity));
});

describe("sizes that pass 32 bits", () => {
  test("a transposed convolution with 2^30 taps over its output", () => {
    const random = seeded(0);
    const x = activation(random, "float32", [1, 8, 8, 1]);
    const options = { size: [128, 128], stride: [32, 32], channels: 1, sizes: [[256, 256]], padding: "same" };
    return expectAgreement(transposed(random, x, options), dataFor(random, x));
  });

  test("a transposed convolution does not try each tap on each pixel between its strides", async () => {
    const random = seeded(0);
    const x = activation(random, "float32", [1, 2, 2, 1]);
    const file = transposed(random, x, { size: [3, 3], stride: [99, 99], channels: 1, sizes: [[198, 198]] });
    await expectAgreement(file, dataFor(random, x));
    expect(await withModel(file, BACKENDS[1], statisticsOf)).toMatchObject({ plainKernels: 0 });
  });

  test("an output that is too large is refused", async () => {
    const random = seeded(0);
    const x = activation(random, "float32", [1, 2, 2, 1]);
    const file = transposed(random, x, {
      size: [3, 3],
      stride: [2 ** 15, 2 ** 15],
      channels: 1,
      sizes: [[2 ** 16, 2 ** 16]],
    });
    for (const options of BACKENDS) await failure("limit-exceeded", () => withModel(file, options, statisticsOf));
  });

  test("a depthwise layer that skips 2^32 bytes of its neighbour's windows", async () => {
    const random = seeded(0);
    // The windows of one pixel take 4,096 bytes.
    const x = activation(random, "float32", [1, 2 ** 14, 64, 1]);
    const wide = convolution(random, x, { size: [12, 85], channels: 4 });
    expect(wide.y.shape).toEqual([1, 2 ** 14, 64, 4]);
    const narrow = convolution(random, wide.y, { size: [1, 1], stride: [2 ** 14, 1], channels: 4, depthwise: true });
    // Running it would be a billion products.
    expect(await withModel(stack(x, [wide, narrow]), BACKENDS[1], statisticsOf)).toMatchObject({ packings: 2 });
  });

  test.each(["conv2d", "maxPool2d", "averagePool2d"])("%s with as much padding as can be", async (method) => {
    const random = seeded(0);
    const x = randomTensor(random, "float32", [1, 5, 5, 2]);
    const filter = randomTensor(random, "float32", [2, 2, 2, 2]);
    for (const pad of [2 ** 26, 2 ** 29, 2 ** 30 - 4, MOST]) {
      const options = { padding: [pad, pad, pad, pad], strides: [pad, pad] };
      const build = (builder) => {
        const input = builder.input("x", { dataType: "float32", shape: x.shape });
        if (method !== "conv2d")
          return { y: builder[method](input, { ...options, layout: "nhwc", windowDimensions: [2, 2] }) };
        const weights = builder.constant({ dataType: "float32", shape: filter.shape }, filter.data);
        return { y: builder.conv2d(input, weights, { ...options, inputLayout: "nhwc" }) };
      };
      await expectAgreementOf(async (backend) => {
        const model = await buildModel(build, backend);
        return model.run(x.data).finally(() => model.dispose());
      }, `a padding of ${pad}`);
    }
  });
});

describe.each(["int8", "uint8"])("scales of %s", (dtype) => {
  const SCALES = [1e-44, 2 ** -126, 1e-20, 1e-6, 2 ** -10, 0.01, 1, 255.9, 256, 1e6, 1e15];
  const [least, most] = dtype === "int8" ? [-128, 127] : [0, 255];
  const scaled = (random, tensor) => ({
    ...tensor,
    scale: random.pick(...SCALES),
    zeroPoint: random.pick(least, most, random.int(least, most)),
  });
  const filtered = (random, layer) => {
    const weights = { ...layer.operands[0], scale: random.pick(...SCALES) };
    return { ...layer, operands: [weights], y: scaled(random, layer.y) };
  };
  const realsOf = ({ data, scale, zeroPoint }) => Array.from(data, (q) => (q - zeroPoint) * Math.fround(scale));

  /** Many elements are 0, which an infinite factor would make NaN. */
  function operand(random, shape) {
    const tensor = scaled(random, randomTensor(random, dtype, shape));
    return { ...tensor, data: tensor.data.map((q) => (random.chance(0.4) ? tensor.zeroPoint : q)) };
  }

  test.each(
    Object.entries({
      CONV_2D: (random, x) => filtered(random, convolution(random, x, { size: [2, 2], channels: random.pick(1, 8) })),
      DEPTHWISE_CONV_2D: (random, x) =>
        filtered(random, convolution(random, x, { size: [2, 2], channels: x.shape[3], depthwise: true })),
      FULLY_CONNECTED: (random, x) => filtered(random, fullyConnected(random, x, random.pick(1, 8))),
      DEQUANTIZE: (_random, x) => ({ op: Code.DEQUANTIZE, operands: [], y: { shape: x.shape } }),
    }),
  )("%s", async (_name, draw) => {
    for (let seed = 0; seed < 20; seed++) {
      const random = seeded(seed);
      const { data, ...x } = operand(random, [1, 2, 5, random.pick(3, 4)]);
      await expectAgreement(stack(x, [draw(random, x)]), data, `seed ${seed}`);
    }
  });

  // The reference backend has TFLite's fixed point here, which loses an operand whose scale is far the smaller.
  test.each(
    Object.entries({
      ADD: (a, b) => a + b,
      SUB: (a, b) => a - b,
      MUL: (a, b) => a * b,
      SUM: (a, b) => a + b,
      MEAN: (a, b) => (a + b) / 2,
    }),
  )("%s is within a step of the real result", async (name, combine) => {
    const reduces = name === "SUM" || name === "MEAN";
    for (let seed = 0; seed < 40; seed++) {
      const random = seeded(seed);
      const { data, ...x } = operand(random, reduces ? [2, 20] : [20]);
      const second = reduces ? integers(0) : operand(random, [20]);
      const y = scaled(random, { dtype, shape: [20] });
      const reals = [...realsOf({ ...x, data }), ...(reduces ? [] : realsOf(second))];
      const stored = (real) => Math.min(Math.max(Math.round(real / Math.fround(y.scale)) + y.zeroPoint, least), most);
      const expected = { ...y, data: reals.slice(20).map((b, i) => stored(combine(reals[i], b))) };
      const file = stack(x, [{ op: Code[name], operands: [second], y }]);
      const actual = await withModel(file, BACKENDS[1], (model) => model.run(data));
      expect({ seed, fault: departure(actual.y, expected) }).toEqual({ seed, fault: undefined });
    }
  });

  test.each(SCALES)("QUANTIZE to %d", (scale) => {
    const data = Float32Array.of(0, -0, 3 * scale, -3 * scale, 1e38, -1e38, Infinity, -Infinity);
    const y = { dtype, shape: [data.length], scale, zeroPoint: least + 100 };
    return expectAgreement(stack({ shape: y.shape }, [{ op: Code.QUANTIZE, operands: [], y }]), data);
  });
});

describe("depthwise filters of int8", () => {
  /** Filters a row of three pixels that all hold `value`, into one. Each channel has the same `taps`. */
  async function filtered({ channels, taps, value, scale }) {
    const tensor = (width) => ({ dtype: "int8", shape: [1, 1, width, channels], scale: 1 });
    const data = Int8Array.from(taps.flatMap((tap) => Array(channels).fill(tap)));
    const file = stack(tensor(3), [
      {
        op: Code.DEPTHWISE_CONV_2D,
        options: { tag: 2, fields: [{ byte: 1 }, { int: 1 }, { int: 1 }] },
        operands: [{ ...tensor(3), data, scale }],
        y: tensor(1),
      },
    ]);
    const { y } = await withModel(file, BACKENDS[1], (model) => model.run(new Int8Array(3 * channels).fill(value)));
    return [...new Set(y.data)];
  }

  test.each([1, 3, 4, 17])("the largest products add up, in %d channels", async (channels) => {
    expect(await filtered({ channels, taps: [-128, -128, -128], value: -128, scale: 2 ** -10 })).toEqual([48]);
  });

  test.each([300.7, 54321.7, 123456.7, 987654.3])("products cancel under a factor of %d", async (scale) => {
    expect(await filtered({ channels: 4, taps: [37, 82, -119], value: 101, scale })).toEqual([0]);
  });
});

test("a residual with fewer channels than its layer is not read past its end", () => {
  const random = seeded(0);
  const x = { name: "x", dtype: "float32", shape: [1, 1] };
  const { operands, y } = fullyConnected(random, x, 32);
  const amounts = { ...integers(0, 0, 0, 31), shape: [2, 2] };
  const file = writeModel({
    tensors: [x, ...operands, amounts, y, y, { ...y, name: "y" }],
    inputs: [0],
    outputs: [6],
    operators: [
      { op: Code.PAD, inputs: [0, 3], outputs: [4] },
      { op: Code.FULLY_CONNECTED, inputs: [0, 1, 2], outputs: [5] },
      { op: Code.ADD, inputs: [4, 5], outputs: [6] },
    ],
  });
  return expectAgreement(file, dataFor(random, x));
});

test.each(["int8", "int16"])("ARG_MAX gives positions as %s", async (dtype) => {
  const file = stack({ shape: [3, 4] }, [{ op: Code.ARG_MAX, operands: [integers(1)], y: { dtype, shape: [3] } }]);
  const { y } = await withModel(file, BACKENDS[1], (model) =>
    model.run(Float32Array.of(0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0)),
  );
  expect([...y.data]).toEqual([3, 1, 2]);
});
