// Seeded calls of MLGraphBuilder's methods, as plain data. An operand is `{ dataType, shape, range, isConstant }`.

import { seeded } from "./random.js";

const TYPES = ["float32", "float16", "int32", "uint32", "int64", "uint64", "int8", "uint8"];
const WORDS = ["nchw", "nhwc", "ohwi", "iohw", "edge", "ceil", "both", "int64", "float32", "relu", "NCHW", ""];

export const isOperand = (value) => value?.range !== undefined;
const upTo = (count) => Array.from({ length: count }, (_, index) => index);
const arrange = (layout, sizes) => [...layout].map((letter) => sizes[letter]);

/** By method, a function that gives the arguments of a valid call. */
function makers(r) {
  const float = r.pick("float32", "float32", "float32", "float16");
  const any = r.pick(float, float, r.pick(...TYPES));
  const list = (count, low, high) => upTo(count).map(() => r.int(low, high));
  const shape = list(r.int(0, 4), 1, 4);
  const full = list(r.int(1, 4), 1, 4);
  const axis = r.int(0, full.length - 1);
  const operand = (dataType, shape, range = [-4, 4]) => ({ dataType, shape, range, isConstant: r.chance(0.3) });
  const real = (shape, range = [-2, 2]) => operand(float, shape, range);
  const positive = (shape) => real(shape, [0.1, 3]);
  const some = (options) => Object.fromEntries(Object.entries(options).filter(() => r.chance(0.6)));
  const shuffled = (items) =>
    items
      .map((item) => [r.real(0, 1), item])
      .sort(([a], [b]) => a - b)
      .map(([, item]) => item);
  const axesOf = (sizes) => shuffled(upTo(sizes.length)).slice(r.int(0, sizes.length));
  const thinner = (sizes) => sizes.slice(r.int(0, sizes.length)).map((size) => r.pick(size, size, 1));
  const flag = () => r.chance(0.5);
  const factor = () => r.pick(1, 0, 0.5, -0.25, 2);
  const pair = (dataType, range) =>
    shuffled([operand(dataType, shape, range), operand(dataType, thinner(shape), range)]);
  const indices = (sizes, most) => operand(r.pick("int32", "int32", "uint32", "int64"), sizes, [-most - 1, most + 1]);
  const window = () => some({ padding: list(4, 0, 2), strides: list(2, 1, 3), dilations: list(2, 1, 2) });
  const image = (c) => ({ n: r.int(1, 2), c, h: r.int(5, 9), w: r.int(5, 9) });
  const layout = r.pick("nchw", "nhwc");
  const each = (names, make) => Object.fromEntries(names.split(" ").map((name) => [name, make]));

  function convolution(isTransposed) {
    const [groups, inputs, outputs] = [r.pick(1, 1, 2, 5), r.pick(1, 3), r.pick(1, 2, 9)];
    const filterLayout = isTransposed ? r.pick("iohw", "hwoi", "ohwi") : r.pick("oihw", "hwio", "ohwi", "ihwo");
    const [i, o] = isTransposed ? [inputs * groups, outputs] : [inputs, outputs * groups];
    return [
      real(arrange(layout, image(inputs * groups))),
      real(arrange(filterLayout, { i, o, h: r.int(1, 3), w: r.int(1, 3) }), [-1, 1]),
      {
        ...window(),
        ...some({ bias: real([outputs * groups]) }),
        groups,
        inputLayout: layout,
        filterLayout,
        ...(isTransposed && r.chance(0.3) && { outputPadding: list(2, 0, 1) }),
      },
    ];
  }

  function quantization(isQuantizing) {
    const blocks = shape.map((size) => r.pick(1, 1, size, size % 2 ? 1 : size / 2));
    const stored = r.pick("int8", "uint8", "int32");
    const isConstant = flag();
    const parameters = [real(blocks, [0.05, 1]), operand(stored, blocks)].map((each) => ({ ...each, isConstant }));
    return [isQuantizing ? real(shape, [-40, 40]) : operand(stored, shape, [-100, 100]), ...parameters];
  }

  function recurrent(gates, isLayer) {
    const [steps, batch, size, width] = list(4, 1, 3);
    const direction = r.pick("forward", "backward", "both");
    const outer = isLayer ? [direction === "both" ? 2 : 1] : [];
    const part = (...sizes) => real([...outer, ...sizes], [-1, 1]);
    const weights = [part(gates * size, width), part(gates * size, size)];
    const options = some({
      bias: part(gates * size),
      recurrentBias: part(gates * size),
      activations: upTo(gates - 1).map(() => r.pick("relu", "sigmoid", "tanh")),
      ...(gates === 3 ? { layout: "rzn", resetAfter: flag() } : { layout: "ifgo", peepholeWeight: part(3 * size) }),
    });
    const states = upTo(gates - 2).map(() => part(batch, size));
    if (!isLayer) return [real([batch, width]), ...weights, ...states, size, options];
    const first = some({
      initialHiddenState: states[0],
      ...(states[1] && { initialCellState: states[1] }),
      returnSequence: true,
    });
    return [real([steps, batch, width]), ...weights, steps, size, { ...options, ...first, direction }];
  }

  const [m, n, k] = list(3, 1, 9);
  const depth = r.int(1, full.length);
  // One update cannot meet another.
  const once = (sizes) => ({ ...indices(sizes, 3), dataType: "int32", isConstant: true });
  return {
    ...each(
      "ceil cos erf exp floor gelu hardSwish roundEven sigmoid sin softplus softsign tanh isNaN isInfinite",
      () => [real(shape, [-4, 4])],
    ),
    ...each("log reciprocal sqrt", () => [positive(shape)]),
    ...each("abs identity neg relu sign", () => [operand(any, shape)]),
    ...each("add sub mul max min equal notEqual greater greaterOrEqual lesser lesserOrEqual", () => pair(any)),
    ...each("div pow", () => pair(any, [1, 4])),
    ...each("logicalAnd logicalOr logicalXor", () => pair("uint8", [0, 2])),
    ...each("elu leakyRelu", () => [real(shape), some({ alpha: factor() })]),
    ...each("hardSigmoid linear", () => [real(shape), some({ alpha: factor(), beta: factor() })]),
    ...each("argMax argMin", () => [operand(any, full), axis, some({ keepDimensions: true, outputDataType: "int64" })]),
    ...each("reduceL1 reduceL2 reduceLogSumExp reduceMax reduceMean reduceMin reduceSum reduceSumSquare", () => [
      operand(any, shape),
      some({ axes: axesOf(shape), keepDimensions: true }),
    ]),
    ...each("reduceLogSum reduceProduct", () => [
      operand(any, shape, [0.6, 1.5]),
      some({ axes: axesOf(shape), keepDimensions: true }),
    ]),
    ...each("averagePool2d l2Pool2d maxPool2d", () => [
      real(arrange(layout, image(3))),
      {
        ...window(),
        layout,
        windowDimensions: list(2, 1, 3),
        ...some({ outputShapeRounding: "ceil" }),
        ...(r.chance(0.2) && { outputSizes: list(2, 2, 4) }),
      },
    ]),
    batchNormalization: () => [
      real(full),
      real([full[axis]]),
      positive([full[axis]]),
      { axis, ...some({ scale: real([full[axis]]), bias: real([full[axis]]), epsilon: 0.01 }) },
    ],
    cast: () => [operand(any, shape, [0, 100]), r.pick(...TYPES)],
    clamp: () => [
      operand(any, shape),
      some({ minValue: r.pick(-1, 0, 0.5, -Infinity), maxValue: r.pick(1, 2.5, Infinity) }),
    ],
    concat: () => [list(r.int(1, 3), 1, 3).map((size) => operand(any, full.with(axis, size))), axis],
    conv2d: () => convolution(false),
    convTranspose2d: () => convolution(true),
    cumulativeSum: () => [operand(any, full), axis, some({ exclusive: true, reversed: true })],
    dequantizeLinear: () => quantization(false),
    expand: () => [operand(any, thinner(shape)), shape],
    gather: () => [operand(any, full), indices(list(r.int(0, 2), 1, 3), full[axis]), { axis }],
    gatherElements: () => [operand(any, full), indices(full.with(axis, r.int(1, 3)), full[axis]), { axis }],
    gatherND: () => [operand(any, full), indices([...list(r.int(0, 2), 1, 3), depth], 3)],
    gemm(aTranspose = flag(), bTranspose = flag()) {
      const options = some({ c: real(thinner([m, n])), alpha: factor(), beta: factor() });
      return [
        real(aTranspose ? [k, m] : [m, k]),
        real(bTranspose ? [n, k] : [k, n]),
        { ...options, aTranspose, bTranspose },
      ];
    },
    gru: () => recurrent(3, true),
    gruCell: () => recurrent(3, false),
    instanceNormalization: () => [
      real(arrange(layout, image(m))),
      { layout, ...some({ scale: real([m]), bias: real([m]), epsilon: 0.01 }) },
    ],
    layerNormalization(axes = axesOf(shape)) {
      const sizes = axes.map((each) => shape[each]);
      return [real(shape), { axes, epsilon: 0.01, ...some({ scale: real(sizes), bias: real(sizes) }) }];
    },
    logicalNot: () => [operand("uint8", shape, [0, 2])],
    lstm: () => recurrent(4, true),
    lstmCell: () => recurrent(4, false),
    matmul: () => [real([...thinner(shape.slice(1)), m, k]), real([...thinner(shape.slice(1)), k, n])],
    pad: () => [
      operand(any, shape),
      list(shape.length, 0, 2),
      list(shape.length, 0, 1),
      some({ mode: r.pick("edge", "reflection"), value: 3 }),
    ],
    prelu: () => [real(shape), real(thinner(shape))],
    quantizeLinear: () => quantization(true),
    resample2d: () => [
      real(list(4, 1, 5)),
      some({
        mode: "linear",
        scales: [r.pick(1, 2, 3), r.pick(2, 1.5)],
        sizes: list(2, 1, 9),
        axes: shuffled(upTo(4)).slice(2),
      }),
    ],
    reshape: () => [operand(any, shape), shuffled([...shape, 1])],
    reverse: () => [operand(any, shape), some({ axes: axesOf(shape) })],
    scatterElements: () => [operand(any, full), once(full.with(axis, 1)), operand(any, full.with(axis, 1)), { axis }],
    scatterND: () => [operand(any, full), once([1, depth]), operand(any, [1, ...full.slice(depth)])],
    slice(starts = shape.map((size) => r.int(0, size - 1))) {
      const sizes = shape.map((size, index) => r.int(1, size - starts[index]));
      return [operand(any, shape), starts, sizes, some({ strides: sizes.map((size) => r.int(1, size)) })];
    },
    softmax: () => [real(full, [-8, 8]), axis],
    split: () => [operand(any, full.with(axis, 6)), r.pick(1, 2, 3, [1, 5], [2, 3, 1]), { axis }],
    tan: () => [real(shape, [-1, 1])],
    tile: () => [operand(any, shape), list(shape.length, 1, 3)],
    transpose: () => [operand(any, shape), some({ permutation: shuffled(upTo(shape.length)) })],
    triangular: () => [operand(any, [...full.slice(2), m, n]), some({ upper: false, diagonal: r.int(-9, 9) })],
    where: () => [operand("uint8", thinner(shape), [0, 1.9]), ...pair(any)],
  };
}

/** Every place in the arguments that holds a value, as its holder and its key. */
function placesIn(holder) {
  return Object.entries(holder).flatMap(([key, value]) => [
    [holder, key],
    ...(typeof value === "object" && !isOperand(value) ? placesIn(value) : []),
  ]);
}

/** Most of these make a call invalid. */
function spoiled(r, value) {
  const resized = (sizes) => r.pick([...sizes, r.int(1, 3)], sizes.slice(1));
  if (isOperand(value)) {
    const grown = value.shape.map((size) => size + r.pick(0, 1));
    return r.pick(
      { ...value, dataType: r.pick(...TYPES) },
      { ...value, shape: resized(value.shape) },
      { ...value, shape: grown },
      r.pick(null, 1),
    );
  }
  if (Array.isArray(value)) return r.pick(resized(value), resized(value), [], r.pick(null, 2, "12"));
  if (typeof value === "number")
    return r.pick(0, value + 1, value + 4, -1, value + 0.5, r.pick(NaN, 2 ** 32, "1", null));
  return typeof value === "string" ? r.pick(...WORDS) : r.pick(null, 1, "yes");
}

export const METHODS = Object.keys(makers(seeded(0)));

/** Every other call is spoiled in one place. */
export function randomCall(method, seed) {
  const r = seeded(seed * METHODS.length + METHODS.indexOf(method));
  const args = JSON.parse(
    JSON.stringify(makers(r)[method](), (_, value) =>
      Math.abs(value) === Infinity ? Math.sign(value) * 1e300 : value,
    ),
  );
  if (seed % 2 === 1) {
    const [holder, key] = r.pick(...placesIn(args));
    holder[key] = spoiled(r, holder[key]);
  }
  return { method, args, seed };
}
