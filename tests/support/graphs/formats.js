// Makes a model of `{ inputs, nodes, outputs }`. A node is `{ op, inputs, options, output }`, in the words of WebNN.
// Whatever it reads that is neither an input nor another node's output is a constant.
import { loadModel } from "tensorlane";
import { buildModel } from "tensorlane/graph";
import { arrayTypes } from "../cases.js";
import { writeModel } from "../tflite.js";

const byte = (value) => ({ byte: Number(value) });
const int = (value) => ({ int: value });
const float = (value) => int(new Int32Array(Float32Array.of(value).buffer)[0]);
const list = (items, shape = [items.length]) => ({ dtype: "int32", shape, data: Int32Array.from(items) });
const fused = ({ activation = "none" }) => byte(["none", "relu", "relu1", "relu6"].indexOf(activation));
const sliding = ({ padding, strides }) => [byte(padding === "valid"), int(strides[1]), int(strides[0])];

const plain = (code) => (inputs) => [code, inputs];
const activated = (code, tag) => (inputs, options) => [code, inputs, tag, [fused(options)]];
const reduction = (code) => (inputs, o) => [code, [...inputs, list(o.axes)], 27, [byte(o.keepDimensions)]];
const pool = (code) => (inputs, o) => {
  const [height, width] = o.windowDimensions;
  return [code, inputs, 5, [...sliding(o), int(width), int(height), fused(o)]];
};

/** Each gives TFLite's `[code, inputs, tag of the options, their fields]`. */
const OPERATORS = {
  abs: plain(101),
  add: activated(0, 11),
  averagePool2d: pool(1),
  clamp: (inputs, o) => [{ "0,Infinity": 19, "-1,1": 20, "0,6": 21, "0,1": 152 }[[o.minValue, o.maxValue]], inputs],
  concat: (inputs, { axis }) => [2, inputs, 10, [int(axis)]],
  conv2d(inputs, o) {
    const rest = [fused(o), int(o.dilations[1]), int(o.dilations[0])];
    return o.filterLayout === "ihwo"
      ? [4, inputs, 2, [...sliding(o), undefined, ...rest]]
      : [3, inputs, 1, [...sliding(o), ...rest]];
  },
  convTranspose2d([x, filter, ...bias], o) {
    const shape = list([x.shape[0], ...o.outputSizes, filter.shape[0]]);
    return [67, [shape, filter, x, ...bias], 49, [...sliding(o), fused(o)]];
  },
  dequantizeLinear: plain(6),
  elu: plain(111),
  gather: (inputs, { axis }) => [36, inputs, 23, [int(axis)]],
  gelu: plain(150),
  gemm: activated(9, 8),
  hardSwish: plain(117),
  leakyRelu: (inputs, { alpha }) => [98, inputs, 75, [float(alpha)]],
  matmul: plain(126),
  max: plain(55),
  maxPool2d: pool(17),
  mul: activated(18, 21),
  pad([x], { before, after, value }) {
    const amounts = list(
      before.flatMap((size, axis) => [size, after[axis]]),
      [before.length, 2],
    );
    if (value === 0) return [34, [x, amounts]];
    const { dtype, scale, zeroPoint } = x;
    const stored = scale ? Math.min(Math.round(value / scale) + zeroPoint, dtype === "int8" ? 127 : 255) : value;
    return [60, [x, amounts, { dtype, scale, zeroPoint, shape: [], data: arrayTypes[dtype].of(stored) }]];
  },
  prelu: plain(54),
  quantizeLinear: plain(114),
  reduceMax: reduction(82),
  reduceMean: reduction(40),
  reduceSum: reduction(74),
  resample2d: ([x], { mode, sizes }) =>
    mode === "linear"
      ? [23, [x, list(sizes)], 15, [undefined, undefined, byte(false), byte(true)]]
      : [97, [x, list(sizes)]],
  reshape: ([x], { shape }) => [22, [x, list(shape)]],
  sigmoid: plain(14),
  slice: ([x], { starts, sizes, strides }) => [
    45,
    [x, list(starts), list(starts.map((start, axis) => start + sizes[axis])), list(strides)],
  ],
  softmax: (inputs) => [25, inputs, 9, [float(1)]],
  sub: activated(41, 28),
  tanh: plain(28),
  transpose: ([x], { permutation }) => [39, [x, list(permutation)]],
  where: plain(123),
};

export const OPS = Object.keys(OPERATORS);

function writeTflite({ inputs, nodes, outputs }) {
  const computed = new Set([...inputs, ...nodes.map(({ output }) => output)]);
  const indices = new Map();
  const indexOf = (value) => indices.get(value) ?? indices.set(value, indices.size).get(value);
  const operators = nodes.map((node) => {
    const [op, operands, tag, fields] = OPERATORS[node.op](node.inputs, node.options);
    return { op, inputs: operands.map(indexOf), outputs: [indexOf(node.output)], options: tag && { tag, fields } };
  });
  const ends = { inputs: inputs.map(indexOf), outputs: outputs.map(indexOf) };
  const tensors = [...indices.keys()].map((value) => (computed.has(value) ? { ...value, data: undefined } : value));
  return writeModel({ tensors, operators, ...ends });
}

/** The scale and the zero point of a value, as operands of that rank. */
function parameters(builder, { dtype, scale, zeroPoint, axis }, rank) {
  const scales = Float32Array.from([scale].flat());
  const shape = Array.from({ length: rank }, (_, i) => (i === axis ? scales.length : 1));
  return [
    builder.constant({ dataType: "float32", shape }, scales),
    builder.constant({ dataType: dtype, shape }, new arrayTypes[dtype](scales.length).fill(zeroPoint)),
  ];
}

/** The methods whose arguments are not just the inputs and the options. */
const CALLS = {
  concat: (b, parts, { axis }) => b.concat(parts, axis),
  conv2d: (b, [x, filter, bias], options) => b.conv2d(x, filter, { ...options, bias }),
  convTranspose2d: (b, [x, filter, bias], options) => b.convTranspose2d(x, filter, { ...options, bias }),
  dequantizeLinear: (b, [x], _, node) => b.dequantizeLinear(x, ...parameters(b, node.inputs[0], x.shape.length)),
  gemm: (b, [x, weights, c], options) => b.gemm(x, weights, { ...options, c }),
  pad: (b, [x], { before, after, value }) => b.pad(x, before, after, { value }),
  quantizeLinear: (b, [x], _, node) => b.quantizeLinear(x, ...parameters(b, node.output, x.shape.length)),
  reshape: (b, [x], { shape }) => b.reshape(x, shape),
  slice: (b, [x], { starts, sizes, strides }) => b.slice(x, starts, sizes, { strides }),
  softmax: (b, [x], { axis }) => b.softmax(x, axis),
};

function build(builder, { inputs, nodes, outputs }) {
  const descriptor = ({ dtype, shape }) => ({ dataType: dtype, shape });
  const operands = new Map(inputs.map((value) => [value, builder.input(value.name, descriptor(value))]));
  const operandOf = (value) =>
    operands.get(value) ?? operands.set(value, builder.constant(descriptor(value), value.data)).get(value);
  for (const node of nodes) {
    const call = CALLS[node.op] ?? ((b, given, options) => b[node.op](...given, options));
    operands.set(node.output, call(builder, node.inputs.map(operandOf), node.options, node));
  }
  return Object.fromEntries(outputs.map((value) => [value.name, operandOf(value)]));
}

export const OPENERS = {
  tflite: (graph, options) => loadModel(writeTflite(graph), options),
  builder: (graph, options) => buildModel((builder) => build(builder, graph), options),
};
