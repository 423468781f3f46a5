// Random types, tensors and weights for a graph `g`, sized so that results neither vanish nor saturate.
import { arrayTypes } from "../cases.js";
import { countOf, isQuantized } from "./values.js";

const { floor, fround, log2, round, sqrt } = Math;

export const FLOAT = { dtype: "float32" };

const powerOfTwoNear = (size) => 2 ** round(log2(size));
const middleOf = (dtype) => (dtype === "uint8" ? 128 : 0);

export const typeOf = (x) => (isQuantized(x) ? { dtype: x.dtype, scale: x.scale, zeroPoint: x.zeroPoint } : FLOAT);

/** With powers of two for scales, floats hold a layer's sums exactly, and so must agree with integers even at ties. */
const scaleNear = (g, size) => (g.isDyadic ? powerOfTwoNear(size) : fround(size));

/**
 * Whether a file's filter is a depthwise one whose channels do not come in fours. It has one kernel alone and another
 * before a pointwise layer. They round alike near ties only if they scale their sums by a power of two.
 */
const hasTwoKernels = (g, shape, axis) => g.isTflite && axis === 3 && shape[axis] % 4 !== 0;

/** A type for values up to about `size`. */
export function typeFor(g, dtype, size) {
  if (dtype === "float32") return FLOAT;
  const scale = scaleNear(g, (size * g.random.real(0.9, 1.3)) / 127);
  return { dtype, scale, zeroPoint: middleOf(dtype) + g.random.int(-30, 30) };
}

export function filled(dtype, shape, draw) {
  const data = new arrayTypes[dtype](countOf(shape));
  for (let i = 0; i < data.length; i++) data[i] = draw(i);
  return { dtype, shape, data };
}

/** Values up to about `size`, which fill the type if it is quantized. */
export function randomTensor(g, type, shape, size) {
  const real = () => g.random.real(-size, size);
  const step = scaleNear(g, size / 32);
  const stored = () => middleOf(type.dtype) + floor(g.random.real(-127, 128));
  const draw = isQuantized(type) ? stored : g.isDyadic ? () => round(real() / step) * step : real;
  const tensor = { ...type, ...filled(type.dtype, shape, draw) };
  // Later scales follow from its size, which must not be 0.
  return tensor.data.some((x) => x !== (type.zeroPoint ?? 0)) ? tensor : randomTensor(g, type, shape, size);
}

/** A constant or a new input, of the same kind as `x`. */
export function operandFor(g, x, shape, size, isConstant = g.random.chance(0.6)) {
  const tensor = randomTensor(g, typeFor(g, x.dtype, size), shape, size);
  return isConstant ? g.constant(tensor) : g.input(tensor);
}

function weightsType(g, dtype, shape, axis, size) {
  const { random } = g;
  const near = hasTwoKernels(g, shape, axis) ? powerOfTwoNear : (wanted) => scaleNear(g, wanted);
  const scale = () => near((size * random.real(0.6, 1.4)) / 127);
  if (dtype === "uint8") return { dtype, scale: scale(), zeroPoint: random.int(120, 135) };
  // The integer kernels take no zero point.
  if (random.chance(0.1)) return { dtype, scale: scale(), zeroPoint: random.int(-5, 5) };
  if (shape[axis] === 1 || random.chance(0.5)) return { dtype, scale: scale(), zeroPoint: 0 };
  return { dtype, scale: Array.from({ length: shape[axis] }, scale), zeroPoint: 0, axis };
}

function integerBias(g, channels, inputScale, weights, zeroPoint = 0) {
  const scales = [weights.scale].flat().map((scale) => fround(scale * inputScale));
  const type = scales.length === channels && channels > 1 ? { scale: scales, axis: 0 } : { scale: scales[0] };
  const draw = (i) => round(g.random.real(-1, 1) / scales[i % scales.length]);
  return g.constant({ ...filled("int32", [channels], draw), ...type, zeroPoint });
}

/** As WebNN's clients write a quantized layer, or just not so: with other scales, another type or a float bias. */
async function dequantized(g, x, shape, axis, size) {
  const { random } = g;
  const dequantize = (value) => g.add("dequantizeLinear", [value], {}, FLOAT);
  const dtype = random.chance(0.9) ? x.grid.dtype : random.pick("int8", "uint8");
  const type = weightsType(g, dtype, shape, random.chance(0.9) ? axis : random.int(0, shape.length - 1), size);
  const weights = await dequantize(g.constant(randomTensor(g, type, shape)));
  if (random.chance(0.08)) return [weights, operandFor(g, x, [shape[axis]], 1)];
  const [factor, zeroPoint] = random.chance(0.85) ? [1, 0] : random.pick([2, 0], [1, 500]);
  return [weights, await dequantize(integerBias(g, shape[axis], x.grid.scale * factor, type, zeroPoint))];
}

async function weightsAndBias(g, x, shape, axis, size) {
  const { random } = g;
  const isConstant = random.chance(0.93);
  if (x.grid && isConstant) return dequantized(g, x, shape, axis, size);
  // Such weights have the input rounded to int8 as it runs, which only equal inputs survive alike.
  if (g.isTflite && !isQuantized(x) && x.error === 0 && random.chance(0.15)) {
    const type = { ...weightsType(g, "int8", shape, axis, size), zeroPoint: 0 };
    return [g.constant(randomTensor(g, type, shape)), operandFor(g, x, [shape[axis]], 1, true)];
  }
  if (!isQuantized(x)) {
    return [operandFor(g, x, shape, size, isConstant), operandFor(g, x, [shape[axis]], 1, random.chance(0.95))];
  }
  const type = weightsType(g, x.dtype, shape, axis, size);
  const weights = randomTensor(g, type, shape);
  const isFixed = isConstant || "axis" in type;
  return [isFixed ? g.constant(weights) : g.input(weights), integerBias(g, shape[axis], x.scale, type)];
}

/** The type of a layer's result, for weights from `parametersFor`. */
export function sumsType(g, [x, weights], axis) {
  const type = typeFor(g, x.dtype, 5);
  if (!isQuantized(x) || !hasTwoKernels(g, weights.shape, axis)) return type;
  return { ...type, scale: x.scale * powerOfTwoNear(type.scale / x.scale) };
}

/** Weights whose outputs run along `axis`, and mostly a bias. Sums of `terms` products then reach about 5. */
export async function parametersFor(g, x, shape, axis, terms) {
  const parameters = await weightsAndBias(g, x, shape, axis, 2.5 / sqrt(terms) / x.rms);
  return g.random.chance(0.85) ? parameters : parameters.slice(0, 1);
}
