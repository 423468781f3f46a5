// Random stacks of convolutions and matrix products, as TFLite files.
import { count } from "./arrays.js";
import { arrayTypes } from "./cases.js";
import { Op, writeModel } from "./tflite.js";

export function randomTensor(random, dtype, shape, size = 1) {
  const draw = () =>
    dtype === "float32" ? random.real(-size, size) : random.int(-127, 127) + (dtype === "uint8" ? 128 : 0);
  return { dtype, shape, data: arrayTypes[dtype].from({ length: count(shape) }, draw) };
}

/** The type of a tensor between layers. */
export function activation(random, dtype, shape) {
  if (dtype === "float32") return { dtype, shape };
  return {
    dtype,
    shape,
    scale: random.real(0.02, 0.03),
    zeroPoint: random.int(-30, 30) + (dtype === "uint8" ? 128 : 0),
  };
}

/** Weights and a bias that keep the values about as large as they were. */
function parameters(random, x, shape, depth, channels) {
  const size = 2 / Math.sqrt(depth);
  const weights = randomTensor(random, x.dtype, shape, size);
  if (x.dtype === "float32") return [weights, randomTensor(random, x.dtype, [channels])];
  const scale = Math.fround(size / 127);
  const bias = Int32Array.from({ length: channels }, () => random.real(-1, 1) / scale / x.scale);
  return [
    { ...weights, scale, zeroPoint: x.dtype === "uint8" ? random.int(120, 135) : 0 },
    { dtype: "int32", shape: [channels], data: bias, scale: scale * x.scale },
  ];
}

// A layer is `{ op, options, before, operands, y }`. Its input lies between the optional `before` and the operands.

export function convolution(
  random,
  x,
  { size: [height, width], channels, groups = 1, depthwise = false, stride = [1, 1], dilation = [1, 1] },
) {
  const extent = [height, width].map((size, axis) => (size - 1) * dilation[axis] + 1);
  const valid = extent.every((size, axis) => size <= x.shape[1 + axis]) && random.chance(0.3);
  const sizes = extent.map((size, axis) => Math.ceil((x.shape[1 + axis] - (valid ? size - 1 : 0)) / stride[axis]));
  const inputs = depthwise ? 1 : x.shape[3] / groups;
  const shape = depthwise ? [1, height, width, channels] : [channels, height, width, inputs];
  const fields = [{ byte: Number(valid) }, { int: stride[1] }, { int: stride[0] }, ...(depthwise ? [{ int: 1 }] : [])];
  fields.push({ byte: random.pick(0, 0, 1, 3) }, { int: dilation[1] }, { int: dilation[0] });
  return {
    op: depthwise ? Op.DEPTHWISE_CONV_2D : Op.CONV_2D,
    options: { tag: depthwise ? 2 : 1, fields },
    operands: parameters(random, x, shape, height * width * inputs, channels),
    y: activation(random, x.dtype, [x.shape[0], ...sizes, channels]),
  };
}

export function fullyConnected(random, x, channels) {
  const depth = x.shape.at(-1);
  const y = activation(random, x.dtype, [count(x.shape) / depth, channels]);
  return { op: Op.FULLY_CONNECTED, operands: parameters(random, x, [channels, depth], depth, channels), y };
}

export function transposedConvolution(random, x, { size, stride, channels }) {
  const { operands, y } = convolution(random, x, { size, channels });
  const valid = random.chance(0.5);
  const sides = size.map(
    (taps, axis) => x.shape[1 + axis] * stride[axis] + (valid ? Math.max(taps - stride[axis], 0) : 0),
  );
  const shape = [x.shape[0], ...sides, channels];
  return {
    op: Op.TRANSPOSE_CONV,
    options: {
      tag: 49,
      fields: [{ byte: Number(valid) }, { int: stride[1] }, { int: stride[0] }, { byte: random.pick(0, 1) }],
    },
    before: [{ dtype: "int32", shape: [4], data: Int32Array.from(shape) }, operands[0]],
    operands: operands.slice(1),
    y: { ...y, shape },
  };
}

/** Multiplies each matrix by one of several others, which are mostly too many to be packed as weights. */
export function batchedProduct(random, x, columns) {
  const [batch, heads, rows, depth] = x.shape;
  const transposed = random.chance(0.5);
  const batches = [batch === 1 ? 2 : random.pick(1, batch), random.pick(1, heads)];
  const [right] = parameters(random, x, [...batches, ...(transposed ? [columns, depth] : [depth, columns])], depth, 1);
  return {
    op: Op.BATCH_MATMUL,
    options: { tag: 101, fields: [{ byte: 0 }, { byte: Number(transposed) }] },
    operands: [x.dtype === "int8" ? { ...right, zeroPoint: random.int(-9, 9) } : right],
    y: activation(random, x.dtype, [Math.max(batch, batches[0]), heads, rows, columns]),
  };
}

/** Stores a float layer's weights as int8, which gives it a dynamic range. */
export function withDynamicRange(random, layer) {
  const key = layer.before ? "before" : "operands";
  const index = layer.before ? 1 : 0;
  const { shape, data } = layer[key][index];
  const step = data.reduce((most, weight) => Math.max(most, Math.abs(weight)), 0) / 127;
  const axis = layer.op === Op.DEPTHWISE_CONV_2D ? 3 : 0;
  const scales = { axis, scale: Array.from({ length: shape[axis] }, () => step * random.real(0.5, 1)) };
  const weights = {
    ...randomTensor(random, "int8", shape),
    ...(axis === 3 || random.chance(0.5) ? scales : { scale: step }),
  };
  return { ...layer, [key]: layer[key].with(index, weights) };
}

/** Makes most of a float layer's weights 0. */
export function pruned(random, layer) {
  const [weights, ...rest] = layer.operands;
  const data = weights.data.map((weight) => (random.chance(0.25) ? weight : 0));
  return { ...layer, operands: [{ ...weights, data }, ...rest] };
}

/** Those that a float layer takes in. */
export const elementwiseLayers = {
  add: (random, x) => ({
    op: Op.ADD,
    operands: [randomTensor(random, x.dtype, random.pick(x.shape, x.shape.slice(-1), x.shape.slice(-2)))],
    y: x,
  }),
  prelu: (random, x) => ({
    op: Op.PRELU,
    operands: [randomTensor(random, x.dtype, random.pick([1], x.shape.slice(-1), x.shape.slice(-2)))],
    y: x,
  }),
  hardSwish: (_random, x) => ({ op: Op.HARD_SWISH, operands: [], y: x }),
  relu: (_random, x) => ({ op: Op.RELU, operands: [], y: x }),
};

/** The file that applies the layers to "x", and gives "y". */
export function stack(x, layers) {
  const tensors = [{ ...x, name: "x" }];
  const operators = layers.map(({ op, options, before = [], operands, y }, index) => {
    const input = tensors.length - 1;
    const add = (operand) => tensors.push(operand) - 1;
    const inputs = [...before.map(add), input, ...operands.map(add)];
    return {
      op,
      options,
      inputs,
      outputs: [tensors.push({ ...y, name: index === layers.length - 1 ? "y" : undefined }) - 1],
    };
  });
  return writeModel({ tensors, inputs: [0], outputs: [tensors.length - 1], operators });
}
