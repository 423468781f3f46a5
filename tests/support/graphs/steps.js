// Each step adds about one operator to the graph `g`, which reads `x`, and gives its result.
//
// A value of rank 4 is an image in its `layout`. In a built graph, its `grid` is the type it was dequantized from.
import { filled, FLOAT, operandFor, parametersFor, sumsType, typeFor, typeOf } from "./operands.js";
import { countOf, isQuantized } from "./values.js";

const MOST_ELEMENTS = 50_000;
const MOST_PRODUCTS = 1_500_000;
const CLAMPS = [
  [0, Infinity],
  [0, 6],
  [-1, 1],
  [0, 1],
];

export const axesOf = (x) => [...x.shape.keys()];
export const channelAxis = (x) => (x.shape.length === 4 ? x.layout.indexOf("c") : x.shape.length - 1);
export const sizesOf = (x) => Object.fromEntries([...x.layout].map((letter, axis) => [letter, x.shape[axis]]));
export const arranged = (layout, sizes) => [...layout].map((letter) => sizes[letter]);
export const hasRoom = (x, factor) => x.data.length * factor <= MOST_ELEMENTS;
export const pair = (g, most) => [g.random.int(1, most), g.random.int(1, most)];

/** A node whose results reach about `size`, which may also be their type. */
async function compute(g, op, inputs, options, size) {
  const type = typeof size === "number" ? typeFor(g, inputs[0].dtype, size) : size;
  return Object.assign(await g.add(op, inputs, options, type), { layout: inputs[0].layout });
}

const layer = (g, op, inputs, options) =>
  compute(g, op, inputs, options, sumsType(g, inputs, options.filterLayout?.indexOf("o")));

/** A node whose results are of the type of `x`. */
export async function move(g, op, x, options, inputs = [x]) {
  return Object.assign(await g.add(op, inputs, options, typeOf(x)), { layout: x.layout, grid: x.grid });
}

const fusedActivation = (g) =>
  g.isTflite && g.random.chance(0.3) ? { activation: g.random.pick("relu", "relu6", "relu1") } : {};

/** The padding of a window that spans `extents`, with which it fits. */
function paddingFor(g, x, extents, keepsSize) {
  const { h, w } = sizesOf(x);
  const fits = extents[0] <= h && extents[1] <= w;
  if (g.isTflite) return fits && !keepsSize && g.random.chance(0.4) ? "valid" : "same";
  if (fits && !keepsSize && g.random.chance(0.6)) return extents.flatMap((n) => pair(g, n).map((size) => size - 1));
  return extents.flatMap((extent) => [(extent - 1) >> 1, extent >> 1]);
}

/** Without `channels` it is depthwise. */
export async function convolve(g, x, { size, channels, groups = 1, strides = [1, 1], dilations = [1, 1], keepsSize }) {
  const { c } = sizesOf(x);
  const isDepthwise = channels === undefined;
  if (isDepthwise) [groups, channels] = [c, !keepsSize && hasRoom(x, 2) && g.random.chance(0.08) ? 2 * c : c];
  const terms = (size[0] * size[1] * c) / groups;
  if (!isDepthwise && !keepsSize) {
    const most = Math.min(MOST_ELEMENTS, MOST_PRODUCTS / terms) / (x.data.length / c);
    channels = groups * Math.max(Math.floor(Math.min(channels, most) / groups), 1);
  }
  const own = isDepthwise ? "ihwo" : "ohwi";
  const filterLayout = g.isTflite ? own : g.random.pick(own, "oihw", "oihw", "hwio");
  const shape = arranged(filterLayout, { o: channels, i: c / groups, h: size[0], w: size[1] });
  const parameters = await parametersFor(g, x, shape, filterLayout.indexOf("o"), terms);
  const extents = size.map((taps, axis) => (taps - 1) * dilations[axis] + 1);
  const padding = paddingFor(g, x, extents, keepsSize);
  const options = { strides, dilations, groups, padding, inputLayout: x.layout, filterLayout, ...fusedActivation(g) };
  return layer(g, "conv2d", [x, ...parameters], options);
}

/** Mostly its windows lie side by side. Otherwise they overlap, leave gaps, or the output has another size. */
export async function convolveTransposed(g, x) {
  const { random } = g;
  const { h, w, c } = sizesOf(x);
  const strides = pair(g, hasRoom(x, 9) ? 3 : hasRoom(x, 4) ? 2 : 1);
  const size = strides.map((stride) => (random.chance(0.75) ? stride : random.int(1, 4)));
  const filterLayout = g.isTflite ? "ohwi" : random.pick("iohw", "hwoi", "ohwi");
  const shape = arranged(filterLayout, { o: random.int(1, Math.min(c + 3, 12)), i: c, h: size[0], w: size[1] });
  const terms = c * Math.ceil(size[0] / strides[0]) * Math.ceil(size[1] / strides[1]);
  const parameters = await parametersFor(g, x, shape, filterLayout.indexOf("o"), terms);
  const options = { strides, inputLayout: x.layout, filterLayout, ...fusedActivation(g) };
  const sometimes = (most) => (most > 0 && random.chance(0.2) ? random.int(1, most) : 0);
  if (g.isTflite) {
    options.padding = "same";
    options.outputSizes = [h, w].map((length, axis) => length * strides[axis] - sometimes(strides[axis] - 1));
  } else {
    options.padding = size.flatMap((taps) => [sometimes(taps >> 1), sometimes((taps - 1) >> 1)]);
    options.outputPadding = strides.map((stride) => sometimes(stride - 1));
  }
  return layer(g, "convTranspose2d", [x, ...parameters], options);
}

/** Another layer with the input and the weights of an earlier one. Their packed forms must not be mixed up. */
export function repeat(g, { op, inputs, options }) {
  const strides = op === "conv2d" && g.random.chance(0.5) ? { strides: pair(g, 2) } : {};
  return layer(g, op, inputs.slice(0, g.random.pick(2, 3, 3)), { ...options, ...strides, ...fusedActivation(g) });
}

/** Of a matrix. */
export async function project(g, x) {
  const [rows, terms] = x.shape;
  const units = g.random.int(1, Math.max(Math.min(70, MOST_ELEMENTS / rows, MOST_PRODUCTS / rows / terms) | 0, 1));
  const isGemm = g.random.chance(0.75);
  const bTranspose = isGemm && (g.isTflite || g.random.chance(0.5));
  const parameters = await parametersFor(g, x, bTranspose ? [units, terms] : [terms, units], bTranspose ? 0 : 1, terms);
  if (!isGemm) return layer(g, "matmul", [x, parameters[0]], {});
  return layer(g, "gemm", [x, ...parameters], { bTranspose, ...fusedActivation(g) });
}

export const multiply = (g, a, b) => compute(g, "matmul", [a, b], {}, a.rms * b.rms * (3 + a.shape.at(-1)));

export function pool(g, x) {
  const op = g.random.pick("maxPool2d", "averagePool2d");
  const windowDimensions = pair(g, 4);
  const options = { windowDimensions, strides: pair(g, 2), padding: paddingFor(g, x, windowDimensions) };
  const all = { ...options, layout: x.layout, ...fusedActivation(g) };
  return op === "maxPool2d" ? move(g, op, x, all) : compute(g, op, [x], all, typeOf(x));
}

/** It doubles, since TFLite's integer kernel holds other positions to ten bits only. */
export async function resample(g, x) {
  if (!hasRoom(x, 4)) return x;
  const axes = [x.layout.indexOf("h"), x.layout.indexOf("w")];
  const options = { mode: g.random.pick("linear", "nearest-neighbor"), axes, sizes: axes.map((i) => 2 * x.shape[i]) };
  return move(g, "resample2d", x, options);
}

export function combine(g, op, a, b) {
  const inputs = g.random.chance(0.5) ? [a, b] : [b, a];
  const size = op === "mul" ? 4 * a.rms * b.rms : 3.5 * Math.hypot(a.rms, b.rms);
  const type = op === "max" ? typeOf(inputs[0]) : size;
  const options = op === "max" ? {} : fusedActivation(g);
  return compute(g, op, inputs, options, type).then((y) => Object.assign(y, { layout: a.layout }));
}

/** One that broadcasts to `x`: mostly for each channel, and else for each pixel, each column, or for all. */
export function narrowShape(g, x) {
  const only = (...axes) => x.shape.map((size, axis) => (axes.includes(axis) ? size : 1));
  const [channels, last] = [channelAxis(x), x.shape.length - 1];
  const pixels = only(...axesOf(x).filter((axis) => axis !== channels));
  const shape = g.random.chance(0.6) ? only(channels) : g.random.pick(only(), only(last - 1), only(0, last), pixels);
  while (shape.length > 1 && shape[0] === 1 && g.random.chance(0.7)) shape.shift();
  return shape;
}

/** Mostly an earlier value of the same shape, which makes a branch. It may be `x` itself. */
export function partnerFor(g, x) {
  const suits = (y) => !y.isConstant && !y.isInDoubt && y.dtype === x.dtype && `${y.shape}` === `${x.shape}`;
  const others = [...g.inputs, ...g.nodes.map(({ output }) => output)].filter((y) => y !== x && suits(y));
  if (others.length > 0 && g.random.chance(0.75)) return g.random.pick(...others);
  return g.random.chance(0.1) ? x : operandFor(g, x, x.shape, 2);
}

export function binary(g, x, op = g.random.pick("add", "sub", "mul", "max")) {
  const other = g.random.chance(0.5) ? partnerFor(g, x) : operandFor(g, x, narrowShape(g, x), 2);
  return combine(g, op, x, other);
}

export function clamp(g, x) {
  const free = [g.random.int(-32, 0) / 16, g.random.pick(g.random.int(8, 64) / 16, Infinity)];
  const [minValue, maxValue] = g.isTflite || g.random.chance(0.5) ? g.random.pick(...CLAMPS) : free;
  if (isQuantized(x) && g.random.chance(0.3)) return compute(g, "clamp", [x], { minValue, maxValue }, x.peak);
  return move(g, "clamp", x, { minValue, maxValue });
}

/** Those that a layer takes in. */
export function activate(g, x) {
  const op = g.random.pick("hardSwish", "leakyRelu", "prelu", "prelu");
  const options = op === "leakyRelu" ? { alpha: g.random.pick(0.125, Math.fround(0.3), 1.5, -0.5) } : {};
  const slopes = op === "prelu" ? [operandFor(g, x, narrowShape(g, x), 1, g.random.chance(0.85))] : [];
  return compute(g, op, [x, ...slopes], options, x.peak);
}

/** The type that TFLite demands of a result from 0 to 1, or from -1 to 1. */
function unitType({ dtype }, isSigned) {
  if (dtype === "float32") return FLOAT;
  return { dtype, scale: isSigned ? 1 / 128 : 1 / 256, zeroPoint: (isSigned ? 128 : 0) - (dtype === "int8" ? 128 : 0) };
}

export function curve(g, x) {
  const op = g.random.pick("sigmoid", "tanh", "gelu", "elu", "abs");
  return compute(g, op, [x], {}, op === "sigmoid" || op === "tanh" ? unitType(x, op === "tanh") : x.peak);
}

export async function softmax(g, x) {
  const axis = g.isTflite ? x.shape.length - 1 : g.random.pick(...axesOf(x));
  return x.shape[axis] === 1 ? x : compute(g, "softmax", [x], { axis }, unitType(x, false));
}

/** As a squeeze-and-excitation block does, it brings the result back to `x`. */
export async function reduce(g, x) {
  const op = g.random.pick("reduceMean", "reduceSum", "reduceMax");
  const axes = [...new Set([g.random.pick(...axesOf(x)), g.random.pick(...axesOf(x))])];
  const options = { axes, keepDimensions: g.random.chance(0.7) };
  const terms = op === "reduceSum" ? countOf(axes.map((axis) => x.shape[axis])) : 1;
  let y = await (op === "reduceMax" ? move(g, op, x, options) : compute(g, op, [x], options, 2 * terms * x.rms));
  const kept = x.shape.map((size, axis) => (axes.includes(axis) ? 1 : size));
  if (!options.keepDimensions) y = await reshape(g, y, kept);
  return op === "reduceSum" ? y : combine(g, g.random.pick("sub", "mul"), x, y);
}

/** By default it keeps the rank, and moves a factor from one axis to another. */
export function reshape(g, x, shape) {
  if (shape) return move(g, "reshape", x, { shape });
  const [from, to] = [g.random.pick(...axesOf(x)), g.random.pick(...axesOf(x))];
  const factor = [2, 3, 5].find((each) => x.shape[from] % each === 0) ?? x.shape[from];
  const fewer = x.shape.with(from, x.shape[from] / factor);
  return move(g, "reshape", x, { shape: fewer.with(to, fewer[to] * factor) });
}

export const transpose = (g, x, permutation) => move(g, "transpose", x, { permutation });

/** Mostly with zeros. */
export function pad(g, x, axes = [g.random.pick(...axesOf(x))]) {
  const amounts = () => axesOf(x).map((axis) => (axes.includes(axis) ? g.random.int(0, axis === 0 ? 1 : 2) : 0));
  if (!hasRoom(x, 1)) return x;
  return move(g, "pad", x, { before: amounts(), after: amounts(), value: g.random.chance(0.8) ? 0 : 0.75 });
}

export function slice(g, x) {
  const starts = x.shape.map((size) => g.random.int(0, size >> 2));
  const sizes = x.shape.map((size, axis) => size - starts[axis] - g.random.int(0, size >> 2));
  const strides = sizes.map((size) => (size > 3 && g.random.chance(0.2) ? 2 : 1));
  return move(g, "slice", x, { starts, sizes, strides });
}

export function gather(g, x) {
  const axis = g.random.pick(...axesOf(x));
  const size = x.shape[axis];
  const indices = filled("int32", [g.random.int(Math.ceil(size / 2), size + 1)], () => g.random.int(0, size - 1));
  return move(g, "gather", x, { axis }, [x, g.random.chance(0.7) ? g.constant(indices) : g.input(indices)]);
}

export async function concat(g, x) {
  if (!hasRoom(x, 2)) return x;
  const axis = g.random.pick(channelAxis(x), ...axesOf(x));
  const other = g.random.chance(0.7) ? partnerFor(g, x) : operandFor(g, x, x.shape.with(axis, 1), 2);
  return move(g, "concat", x, { axis }, g.random.pick([x, other], [other, x]));
}

export function select(g, x) {
  const mask = filled(g.isTflite ? "bool" : "uint8", narrowShape(g, x), () => g.random.int(0, 1));
  const other = isQuantized(x) ? x : partnerFor(g, x);
  return move(g, "where", x, {}, [g.constant(mask), x, other]);
}

/** A result in doubt is only ever an output, since a step's difference would spread. Then this gives undefined. */
export async function quantize(g, x, type) {
  const y = await compute(g, "quantizeLinear", [x], {}, type);
  return y.isInDoubt ? undefined : y;
}

export async function dequantize(g, x) {
  return Object.assign(await compute(g, "dequantizeLinear", [x], {}, FLOAT), {
    grid: g.isTflite ? undefined : typeOf(x),
  });
}
