// NaNs through each float kernel, beside the reference. It runs in Node and in a page, whose SIMD differs.
import { randomTensor } from "./layers.js";
import { seeded } from "./random.js";
import { Op, writeModel } from "./tflite.js";

/** TFLite's numbers for no activation, RELU and RELU6. */
const ACTIVATIONS = [0, 1, 3];
const [SAME, VALID] = [{ byte: 0 }, { byte: 1 }];
const int = (value) => ({ int: value });
const image = (channels, height = 7, width = 6) => [2, height, width, channels];

// A layer is a function of the activation's field. It gives `{ op, x, y, operands?, options? }` with the shapes of
// the tensors. Operands are random constants, unless they are tensors or "x" itself.

const depthwise =
  (channels, { size = 3, multiplier = 1, dilation = 1 }) =>
  (activation) => ({
    op: Op.DEPTHWISE_CONV_2D,
    x: image(channels),
    y: image(channels * multiplier),
    operands: [[1, size, size, channels * multiplier], [channels * multiplier]],
    options: { tag: 2, fields: [SAME, int(1), int(1), int(multiplier), activation, int(dilation), int(dilation)] },
  });

const convolution = (size, groups, outputs) => (activation) => ({
  op: Op.CONV_2D,
  x: image(3 * groups),
  y: image(outputs),
  operands: [[outputs, size, size, 3], [outputs]],
  options: { tag: 1, fields: [SAME, int(1), int(1), activation] },
});

const wide = (filter) => (activation) => ({
  op: Op.CONV_2D,
  x: image(16, 16, 12),
  y: image(16, 16, 12),
  operands: [filter(), [16]],
  options: { tag: 1, fields: [SAME, int(1), int(1), activation] },
});

const transposed = (size, outputs) => (activation) => ({
  op: Op.TRANSPOSE_CONV,
  x: image(3),
  y: image(outputs, 14, 12),
  operands: [
    { dtype: "int32", shape: [4], data: Int32Array.from(image(outputs, 14, 12)) },
    [outputs, size, size, 3],
    "x",
  ],
  options: { tag: 49, fields: [SAME, int(2), int(2), activation] },
});

const pool =
  (op, channels, padding, [height, width], stride, y) =>
  (activation) => ({
    op,
    x: image(channels),
    y: image(channels, ...y),
    options: { tag: 5, fields: [padding, int(stride), int(stride), int(width), int(height), activation] },
  });

const pools = (name, op) => ({
  [`${name} with padding`]: pool(op, 23, SAME, [3, 3], 1, [7, 6]),
  [`${name} with strides`]: pool(op, 2, VALID, [2, 3], 2, [3, 2]),
  [`${name} of a whole image`]: pool(op, 37, VALID, [7, 6], 1, [1, 1]),
});

const dense = (operands) => (activation) => ({
  op: Op.FULLY_CONNECTED,
  x: [12, 12],
  y: [12, 12],
  operands,
  options: { tag: 8, fields: [activation] },
});

/** These have no activation of their own. One that follows is fused. */
const plain = (op, operands, options) => (activation) => ({
  op,
  x: [12, 12],
  y: [12, 12],
  operands,
  options,
  activation,
});

const BYTES = { dtype: "int8", shape: [12, 12], scale: 0.02, data: randomTensor(seeded(1), "int8", [12, 12]).data };

const LAYERS = {
  "a depthwise filter": depthwise(8, {}),
  "a depthwise filter on three channels": depthwise(3, {}),
  "a depthwise filter of one pixel": depthwise(3, { size: 1 }),
  "a dilated depthwise filter": depthwise(9, { dilation: 2 }),
  "a large dilated depthwise filter": depthwise(5, { size: 5, dilation: 2 }),
  "a depthwise filter with a multiplier": depthwise(4, { multiplier: 2 }),
  "a convolution": convolution(3, 1, 9),
  "a convolution in narrow groups": convolution(3, 2, 4),
  "a pointwise convolution in narrow groups": convolution(1, 2, 2),
  "a 3x3 layer that is large enough for Winograd": wide(() => randomTensor(seeded(2), "float32", [16, 3, 3, 16], 0.1)),
  "a sparse layer": wide(() => {
    const weights = randomTensor(seeded(2), "float32", [16, 1, 1, 16]);
    return { ...weights, data: weights.data.map((weight, i) => (i % 5 === 0 ? weight : 0)) };
  }),
  "a convolution with dynamic range": wide(() => ({
    ...randomTensor(seeded(2), "int8", [16, 3, 3, 16]),
    scale: 0.002,
  })),
  "a transposed convolution": transposed(3, 9),
  "a narrow transposed convolution": transposed(2, 1),
  ...pools("an average pool", Op.AVERAGE_POOL_2D),
  ...pools("a maximum pool", Op.MAX_POOL_2D),
  "an L2 pool": pool(Op.L2_POOL_2D, 3, SAME, [2, 2], 2, [4, 3]),
  "a dense layer": dense([[12, 12], [12]]),
  "a dense layer whose weights vary": dense(["x", "x", [12]]),
  "a dense layer with dynamic range": dense([BYTES, [12]]),
  "a batched product": plain(Op.BATCH_MATMUL, ["x", "x"], { tag: 101, fields: [] }),
  "a sum": plain(Op.ADD, [[12]], { tag: 11, fields: [] }),
  "a power": plain(Op.POW, [{ shape: [1], data: Float32Array.of(3) }]),
  "a parametric ReLU": plain(Op.PRELU, [[12]]),
  "a leaky ReLU": plain(Op.LEAKY_RELU, [], { tag: 75, fields: [{ float: 0.25 }] }),
  "a softmax": plain(Op.SOFTMAX, [], { tag: 9, fields: [{ float: 1 }] }),
  "an ELU": plain(Op.ELU),
  "a hard swish": plain(Op.HARD_SWISH),
  "a sigmoid": plain(Op.LOGISTIC),
  "a hyperbolic tangent": plain(Op.TANH),
};

export const NAN_TRIALS = Object.keys(LAYERS);

/** A file with the input "x" and the output "y", and data for it. x86 makes NaNs with the sign set, and ARM without. */
export function nanCase(name, activation) {
  const random = seeded(activation);
  const { op, x, y, operands = [], options, activation: after } = LAYERS[name]({ byte: activation });
  const tensors = [
    { name: "x", shape: x },
    { name: "y", shape: y },
  ];
  const inputs = (operands.includes("x") ? operands : ["x", ...operands]).map((operand) =>
    operand === "x" ? 0 : tensors.push(Array.isArray(operand) ? randomTensor(random, "float32", operand) : operand) - 1,
  );
  const result = after?.byte ? tensors.push({ shape: y }) - 1 : 1;
  const operators = [{ op, inputs, outputs: [result], options }];
  if (result !== 1) operators.push({ op: activation === 1 ? Op.RELU : Op.RELU6, inputs: [result], outputs: [1] });

  const { data } = randomTensor(random, "float32", x, 8);
  const bits = new Uint32Array(data.buffer);
  [bits[1], bits[data.length >> 1], bits[data.length - 2]] = [0x7fc00000, 0xffc00000, 0xffc00000];
  return { file: writeModel({ tensors, inputs: [0], outputs: [1], operators }), data };
}

/** @returns {Promise<string[]>} the faults */
export async function tryNans(loadModel, name) {
  const faults = [];
  for (const activation of ACTIVATIONS) {
    const { file, data } = nanCase(name, activation);
    const run = async (backend) => {
      const model = await loadModel(file, { backend, threads: 1 });
      return (await model.run(data).finally(() => model.dispose())).y.data;
    };
    const [expected, actual] = [await run("reference"), await run("wasm")];
    // As in LiteRT, a maximum pool passes over a NaN, and every other layer keeps it.
    if (expected.some(Number.isNaN) === name.includes("maximum"))
      faults.push(`activation ${activation}: the reference`);
    const allowed = 1e-5 * expected.reduce((most, value) => Math.max(most, Math.abs(value) || 0), 1);
    const index = expected.findIndex(
      (value, i) => !Object.is(actual[i], value) && !(Math.abs(actual[i] - value) <= allowed),
    );
    if (index >= 0) faults.push(`activation ${activation}: ${actual[index]} for ${expected[index]} at ${index}`);
  }
  return faults;
}
