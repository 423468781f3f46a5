// Draws a graph from the patterns that src/passes and src/backends/cpu/layers rewrite or fuse, and from near misses.
//
// A pattern also misses when a value within it is an output, or has a second reader.
import { DeadEnd, Graph } from "./graph.js";
import { operandFor, randomTensor, typeFor } from "./operands.js";
import * as step from "./steps.js";
import { arranged, axesOf, channelAxis, pair, sizesOf } from "./steps.js";
import { isQuantized } from "./values.js";

const hasPairs = (g) => !g.isTflite && g.dtype !== "float32";

/** In a built graph of integers, mostly quantizes `x` and dequantizes it again. */
async function settle(g, x, chance = 0.9) {
  if (!hasPairs(g) || !g.random.chance(chance)) return x;
  const dtype = g.random.chance(0.9) ? g.dtype : g.random.pick("int8", "uint8");
  const stored = await step.quantize(g, x, x.grid && g.random.chance(0.7) ? x.grid : typeFor(g, dtype, x.peak));
  return stored ? step.dequantize(g, stored) : x;
}

/** Adds a value that has fewer channels, and zeros after them. The misses have them before, or other padding. */
async function addPadded(g, x) {
  const axis = channelAxis(x);
  if (x.shape[axis] === 1) return x;
  const missing = g.random.int(1, x.shape[axis] - 1);
  const before = g.random.chance(0.85) ? 0 : g.random.int(1, missing);
  const shape = g.random.chance(0.8) ? x.shape : x.shape.map(() => 1);
  const narrow = operandFor(g, x, shape.with(axis, x.shape[axis] - missing), 2, false);
  const along = (amount) => axesOf(x).map((each) => (each === axis ? amount : 0));
  const options = { before: along(before), after: along(missing - before), value: g.random.chance(0.85) ? 0 : 0.5 };
  return step.combine(g, "add", x, await step.move(g, "pad", narrow, options));
}

const add = (g, x) => step.binary(g, x, "add");

/** What a layer may take in: mostly in the order that it does, and at times in another. */
async function finish(g, x, chance) {
  const { random } = g;
  const usual = [random.pick(add, add, addPadded), step.clamp, step.activate];
  const steps = random.chance(0.8) ? usual : [0, 1, 2].map(() => random.pick(...usual, step.clamp, step.binary));
  for (const each of steps) {
    if (!random.chance(hasPairs(g) && each !== step.clamp ? chance / 3 : chance)) continue;
    if (random.chance(0.12)) x = await step.reshape(g, x);
    x = await each(g, each === step.clamp ? x : await settle(g, x, 0.7));
  }
  return settle(g, x);
}

/** Mostly none. A convolution takes in zeros around an image, but not around its batch or its channels. */
async function padded(g, x) {
  if (!g.random.chance(0.25)) return x;
  const axes = [..."hw", ...(g.random.chance(0.2) ? g.random.pick("n", "c") : "")].map((each) =>
    x.layout.indexOf(each),
  );
  return settle(g, await step.pad(g, x, axes), 0.3);
}

const anyChannels = ({ random }) => random.pick(random.int(1, 3), random.int(3, 40), 4 * random.int(1, 12));

const pointwise = (g, x) => step.convolve(g, x, { size: [1, 1], channels: anyChannels(g) });

async function dense(g, x) {
  x = await padded(g, x);
  const { c } = sizesOf(x);
  const groups = [2, 3].find((each) => c % each === 0 && g.random.chance(0.2));
  const [strides, dilations] = [pair(g, g.random.pick(1, 3)), pair(g, g.random.pick(1, 1, 3))];
  const size = pair(g, c > 64 ? 1 : 4);
  return step.convolve(g, x, { size, channels: anyChannels(g), groups, strides, dilations });
}

/** A fused depthwise block takes up to 7 rows, a stride across of up to 2, and no dilation down. */
async function depthwise(g, x) {
  const { random } = g;
  const size = random.pick([3, 3], [3, 3], [5, 5], pair(g, 4), [random.int(7, 8), random.int(1, 3)]);
  const strides = random.pick([1, 1], [1, 1], [2, 2], pair(g, 3));
  return step.convolve(g, await padded(g, x), { size, strides, dilations: pair(g, random.chance(0.15) ? 2 : 1) });
}

const layers =
  (...makers) =>
  async (g, x) => {
    for (const make of makers) x = await finish(g, await make(g, x), make === makers.at(-1) ? 0.5 : 0.2);
    return x;
  };

/** An inverted bottleneck, whose input is its residual. */
async function bottleneck(g, x) {
  const wide = await layers(pointwise)(g, x);
  const filtered = await finish(g, await step.convolve(g, wide, { size: [3, 3], keepsSize: true }), 0.2);
  const y = await step.convolve(g, filtered, { size: [1, 1], channels: sizesOf(x).c, keepsSize: true });
  return finish(g, `${y.shape}` === `${x.shape}` ? await step.combine(g, "add", await settle(g, y), x) : y, 0.3);
}

/** Two layers that both could take in their sum. */
async function fork(g, x) {
  const options = { channels: g.random.int(1, 12), keepsSize: true };
  const left = await step.convolve(g, x, { ...options, size: [1, 1] });
  const right = await step.convolve(g, x, { ...options, size: pair(g, 2) });
  return finish(g, await step.combine(g, "add", await settle(g, left), await settle(g, right)), 0.3);
}

async function twin(g, x) {
  const earlier = g.nodes.filter(({ op }) => op === "conv2d" || op === "convTranspose2d");
  return earlier.length > 0 ? finish(g, await step.repeat(g, g.random.pick(...earlier)), 0.5) : x;
}

async function product(g, x) {
  const [batch, height, width, terms] = x.shape;
  const y = await step.project(g, await step.reshape(g, x, [batch * height * width, terms]));
  const asImage = (matrix) => step.reshape(g, matrix, [batch, height, width, y.shape[1]]);
  return g.random.chance(0.5) ? asImage(await finish(g, y, 0.5)) : finish(g, await asImage(y), 0.5);
}

/** A product takes in a transpose of the last two axes, but not one that moves the others too. */
async function attention(g, x) {
  if (x.shape[2] > 40 || !step.hasRoom(x, x.shape[2] / x.shape[3])) return x;
  const swapsBatches = g.random.chance(0.25);
  const [a, b, ...matrix] = x.shape;
  const keys = swapsBatches ? operandFor(g, x, [b, a, ...matrix], 2, false) : step.partnerFor(g, x);
  const y = await step.multiply(g, x, await step.transpose(g, keys, swapsBatches ? [1, 0, 3, 2] : [0, 1, 3, 2]));
  return finish(g, y, 0.3);
}

const MOVES = [step.slice, step.pad, step.gather, step.concat, step.select, step.reshape];
const MAPS = [step.binary, step.binary, step.curve, step.curve, step.activate, step.clamp, step.reduce, step.softmax];

async function thereAndBack(g, x) {
  return step.reshape(g, await step.reshape(g, x, [x.data.length]), x.shape);
}

/** A few of the nodes that transposes sink through, and that pick among integers or map them. */
async function miscellany(g, x) {
  for (let left = g.random.int(1, 3); left > 0; left--) {
    const isMove = g.random.chance(0.5);
    x = await settle(g, await g.random.pick(...(isMove ? [...MOVES, thereAndBack] : MAPS))(g, x), isMove ? 0.4 : 0.9);
  }
  return x;
}

function shuffled(g, list) {
  const left = [...list];
  return list.map(() => left.splice(g.random.int(0, left.length - 1), 1)[0]);
}

/** Transposes that mostly cancel. A second operand is transposed in the same way, or in another. */
async function transposed(g, x) {
  const order = shuffled(g, axesOf(x));
  let y = await step.transpose(g, x, order);
  if (g.random.chance(0.4)) {
    const its = g.random.chance(0.7) ? order : shuffled(g, order);
    const shape = axesOf(x).map((axis) => y.shape[its.indexOf(axis)]);
    y = await step.combine(g, "add", y, await step.transpose(g, operandFor(g, x, shape, 2, false), its));
  }
  y = await miscellany(g, y);
  const back = axesOf(x).map((axis) => order.indexOf(axis));
  return settle(g, await step.transpose(g, y, g.random.chance(0.75) ? back : shuffled(g, back)), 0.5);
}

/** A built graph goes on in the other layout. A file goes to floats or to other integers, and comes back. */
async function conversion(g, x) {
  if (!g.isTflite) {
    const layout = x.layout === "nchw" ? "nhwc" : "nchw";
    const order = [...layout].map((letter) => x.layout.indexOf(letter));
    return Object.assign(await step.transpose(g, x, order), { layout });
  }
  if (g.dtype === "float32") return x;
  if (isQuantized(x) && g.random.chance(0.4))
    return step.quantize(g, x, typeFor(g, g.random.pick("int8", "uint8"), x.peak));
  const reals = isQuantized(x)
    ? await g.random.pick(step.curve, step.pool, step.binary)(g, await step.dequantize(g, x))
    : x;
  return (await step.quantize(g, reals, typeFor(g, g.dtype, reals.peak))) ?? x;
}

const PATTERNS = [
  layers(dense),
  layers(pointwise),
  layers(depthwise),
  layers(depthwise, pointwise),
  layers(pointwise, depthwise),
  layers(dense, depthwise, pointwise),
  layers(step.convolveTransposed),
  layers(step.pool),
  layers(step.resample),
  layers(step.reduce),
  layers(step.curve, step.reduce),
  bottleneck,
  fork,
  twin,
  product,
  attention,
  miscellany,
  miscellany,
  transposed,
  transposed,
  conversion,
];

/** A large one has enough elements for threads to share any node. */
async function drawInput(g, isLarge) {
  const { random } = g;
  const side = () =>
    isLarge ? random.int(24, 37) : random.pick(1, random.int(2, 7), random.int(5, 13), random.int(8, 19));
  const c = isLarge ? random.int(19, 33) : random.pick(1, 3, random.int(4, 19), 4 * random.int(1, 5));
  const shape = arranged(g.layout, { n: isLarge ? 1 : random.pick(1, 1, 2, 3), h: side(), w: side(), c });
  const dtype = g.isTflite || random.chance(0.5) ? g.dtype : "float32";
  const x = g.input({ ...randomTensor(g, typeFor(g, dtype, 3), shape, 3), layout: g.layout });
  return g.isTflite || dtype === "float32" ? settle(g, x) : step.dequantize(g, x);
}

/** Nearly all values that nothing reads, and some that something does. */
function chooseOutputs(g) {
  const read = new Set(g.nodes.flatMap(({ inputs }) => inputs));
  const values = [...g.inputs, ...g.nodes.map(({ output }) => output)];
  const share = g.random.pick(0, 0.05, 0.25);
  const isOutput = (value) => value === values.at(-1) || g.random.chance(read.has(value) ? share : 0.95);
  return shuffled(g, values.filter(isOutput));
}

async function grow(g) {
  const { random } = g;
  const isLarge = g.seed % 8 === 7;
  g.isDyadic = hasPairs(g) && (isLarge || random.chance(0.75));
  const images = [await drawInput(g, isLarge)];
  for (let left = random.int(2, isLarge ? 3 : 5); left > 0 && g.faults.length === 0; left--) {
    // Quantizing a value that has an error mostly leaves some element in doubt.
    const usable = hasPairs(g) ? images.filter((x, i) => i === 0 || x.grid) : images;
    const x = random.chance(0.7) ? usable.at(-1) : random.pick(...usable);
    try {
      images.push(await random.pick(...PATTERNS)(g, x));
    } catch (error) {
      if (!(error instanceof DeadEnd)) throw error;
    }
  }
  g.outputs = chooseOutputs(g);
}

// A built graph of integers computes in float32, between quantizeLinear and dequantizeLinear.
export const FAMILIES = [
  { format: "tflite", dtype: "float32", layout: "nhwc" },
  { format: "tflite", dtype: "int8", layout: "nhwc" },
  { format: "tflite", dtype: "uint8", layout: "nhwc" },
  { format: "builder", dtype: "float32", layout: "nhwc" },
  { format: "builder", dtype: "float32", layout: "nchw" },
  { format: "builder", dtype: "int8", layout: "nchw" },
  { format: "builder", dtype: "uint8", layout: "nhwc" },
];

/** Draws a graph and checks it, node by node and as a whole. Its `faults` tell what went wrong. */
export async function tryGraph(family, seed, tested) {
  const g = new Graph(family, seed, tested);
  try {
    await grow(g);
    if (g.faults.length === 0) await g.checkWhole();
  } catch (error) {
    g.faults.push(error.stack);
  }
  return g;
}
