// How far two right answers may lie apart.
//
// A float value has an `error`: a bound on the standard deviation of what rounding has done to any of its elements.
// A node passes on the errors of its inputs, times its gain, and adds roundings of its own. A quantized value has none.
import { isQuantized, positionAlong, realsOf } from "./values.js";

const { abs, floor, hypot, log2, max, min, sqrt } = Math;

/** The largest relative error of one rounding to float32. */
const UNIT = 2 ** -24;
/** Each bound takes all elements to be as large as the largest, so this is many more of the true deviations. */
const DEVIATIONS = 4;

const isPowerOfTwo = (x) => Number.isInteger(log2(x));

/** The largest power of two that divides every element, or 0 if there is none to rely on. */
function grainOf(value) {
  if (!value) return Infinity;
  if (value.error > 0 || isQuantized(value)) return 0;
  let grain = 1;
  for (const x of value.data) while (x / grain !== floor(x / grain)) grain /= 2;
  return grain;
}

/** Of `count` operations with results up to `size`. Multiples of `grain` that fit 24 bits are exact in any order. */
const roundings = (count, size, grain = 0, bound = size) => (bound * UNIT < grain ? 0 : UNIT * sqrt(count) * size);

/** The largest Euclidean length of the weights of one output channel. */
function longestRow(weights, axis) {
  const [squares, channel] = [new Float64Array(weights.shape[axis]), positionAlong(weights.shape, axis)];
  realsOf(weights).forEach((weight, i) => (squares[channel(i)] += weight ** 2));
  return sqrt(max(...squares));
}

// Each rule gives `[what the inputs' errors become, the node's own]`.

/** Weights have random signs, so terms and their errors add up as the root of their squares. */
function weighted([x, weights, bias], y, terms, gain) {
  const offset = bias?.peak ?? 0;
  const grain = min(grainOf(x) * grainOf(weights), grainOf(bias));
  return [
    gain * x.error + sqrt(terms) * x.peak * weights.error + (bias?.error ?? 0),
    roundings(terms + 1, max(gain * x.peak + offset, y.peak), grain, sqrt(terms) * gain * x.peak + offset),
  ];
}

function byRows(inputs, y, axis) {
  return weighted(inputs, y, inputs[1].data.length / inputs[1].shape[axis], longestRow(inputs[1], axis));
}

const convolution = (inputs, y, { filterLayout }) => byRows(inputs, y, filterLayout.indexOf("o"));
const picking = (inputs) => [max(...inputs.map(({ error }) => error)), 0];
const addition = ([a, b]) => [a.error + b.error, roundings(1, a.peak + b.peak, min(grainOf(a), grainOf(b)))];
const mean = (x, terms) => [x.error, roundings(terms + 1, x.peak)];

/** A function with at most that slope, whose kernel is good to a few units of the last place. */
const curve =
  (slope) =>
  ([x], y) => [slope * x.error, 2 * UNIT * y.peak];

function sloped(x, slopes) {
  const gain = max(slopes.peak, 1);
  return [gain * x.error + x.peak * slopes.error, roundings(1, gain * x.peak, grainOf(x) * grainOf(slopes))];
}

const RULES = {
  add: addition,
  averagePool2d: ([x], _, { windowDimensions: [height, width] }) => mean(x, height * width),
  conv2d: convolution,
  convTranspose2d: convolution,
  dequantizeLinear: ([x], y) => [0, [x.scale].flat().every(isPowerOfTwo) ? 0 : UNIT * y.peak],
  // The next two lose digits in a sum, whose size is 1 or 3 whatever theirs is.
  elu: ([x]) => [x.error, 2 * UNIT],
  hardSwish: ([x]) => [1.5 * x.error, 2 * UNIT * x.peak],
  gelu: curve(1.13),
  gemm: (inputs, y, { bTranspose }) => byRows(inputs, y, bTranspose ? 0 : 1),
  leakyRelu: ([x], _, { alpha }) => sloped(x, { data: [alpha], peak: abs(alpha), error: 0 }),
  matmul: ([a, b], y) => weighted([a, b], y, a.shape.at(-1), sqrt(a.shape.at(-1)) * b.peak),
  mul: ([a, b]) => [a.error * b.peak + b.error * a.peak, roundings(1, a.peak * b.peak, grainOf(a) * grainOf(b))],
  prelu: ([x, slopes]) => sloped(x, slopes),
  reduceMean: ([x], y) => mean(x, x.data.length / y.data.length),
  reduceSum([x], y) {
    const terms = x.data.length / y.data.length;
    return [terms * x.error, roundings(terms, terms * x.peak, grainOf(x))];
  },
  resample2d: ([x], _, { mode }) => (mode === "linear" ? mean(x, 8) : picking([x])),
  sigmoid: curve(0.25),
  softmax: ([x], y, { axis }) => [x.error * min(2 * y.peak, 0.5), roundings(x.shape[axis] + 16, y.peak)],
  sub: addition,
  tanh: curve(1),
};

/** Whether an integer node must round. Then it may be a step from the reference, as docs/integers.md says. */
function rounds({ op, inputs, options, output }) {
  if (op === "resample2d") return options.mode === "linear";
  const rescales = (x) => isQuantized(x) && (x.scale !== output.scale || x.zeroPoint !== output.zeroPoint);
  return op in RULES || inputs.some(rescales);
}

/** A number that is within `error` of halfway between two steps may go to either. */
function nearTies(reals, { scale }, error) {
  return (i) => (error > 0 && abs(reals[i] / scale - floor(reals[i] / scale) - 0.5) <= error / scale ? 1 : 0);
}

/**
 * Gives the `error` of the node's output, and two functions from an element's index to its tolerance: `alone`, for
 * the node on equal inputs, and `inGraph(field)`, for the graph against the values that are kept in that field.
 */
export function tolerancesOf(node) {
  const { op, inputs, options, output } = node;
  const [x] = inputs;
  if (!isQuantized(output)) {
    const [carried, own] = (RULES[op] ?? picking)(inputs, output, options);
    const error = hypot(carried, own);
    return { error, alone: () => DEVIATIONS * own, inGraph: () => () => DEVIATIONS * error };
  }
  if (op !== "quantizeLinear" || isQuantized(x)) {
    const steps = rounds(node) ? 1 : 0;
    return { error: 0, alone: () => steps, inGraph: () => () => 0 };
  }
  const own = isPowerOfTwo(output.scale) ? 0 : UNIT * x.peak;
  return {
    error: 0,
    alone: nearTies(x.data, output, DEVIATIONS * own),
    inGraph: (field) => nearTies(x[field], output, DEVIATIONS * hypot(x.error, own)),
  };
}

/** Describes the elements that are further apart than `tolerance(index)`, if there are any. */
export function difference(actual, { shape, data }, tolerance) {
  if (`${actual.shape}` !== `${shape}`) return `its shape is [${actual.shape}], not [${shape}]`;
  let [first, count] = [0, 0];
  for (let i = 0; i < data.length; i++) {
    if (!(abs(actual.data[i] - data[i]) <= tolerance(i)) && count++ === 0) first = i;
  }
  if (count === 0) return undefined;
  const example = `element ${first} is ${actual.data[first]}, not ${data[first]} ± ${tolerance(first).toPrecision(2)}`;
  return `${count} of ${data.length} differ: ${example}`;
}
