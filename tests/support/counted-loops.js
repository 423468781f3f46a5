// Loops as converters write them, with what a plain JavaScript loop makes of each. It runs in Node and in pages.
import { node, writeOnnx } from "./onnx.js";
import { seeded } from "./random.js";
import { Op, writeModel } from "./tflite.js";

export const [DEPTH, UNITS] = [3, 5];

export function numbers(count, seed) {
  const random = seeded(seed);
  return Float32Array.from({ length: count }, () => random.real(-1, 1));
}

// The recurrent weights are small, so that rounding errors die away.
const [W, U, BIAS] = [
  numbers(UNITS * DEPTH, 1),
  numbers(UNITS * UNITS, 2).map((weight) => weight / 3),
  numbers(UNITS, 3),
];
const dot = (weights, row, vector) =>
  vector.reduce((sum, value, i) => sum + value * weights[row * vector.length + i], 0);

/** One step of the cell `tanh(W * x + bias + U * state)`. */
export function advance(state, x, row) {
  const item = [...x.subarray(row * DEPTH, (row + 1) * DEPTH)];
  return state.map((_value, unit) => Math.tanh(dot(W, unit, item) + BIAS[unit] + dot(U, unit, state)));
}

/** Makes a subgraph from a function that gets `{ input, constant, ints, op }` and returns the outputs. */
function subgraph(build) {
  const graph = { tensors: [], inputs: [], operators: [] };
  const add = (tensor) => graph.tensors.push({ shape: [], ...tensor }) - 1;
  graph.outputs = build({
    input: (name, dtype, shape = []) => graph.inputs[graph.inputs.push(add({ name, dtype, shape })) - 1],
    constant: (data, shape) => add({ data, shape }),
    ints: (value) =>
      add({ dtype: "int32", data: Int32Array.from([value].flat()), shape: value.length ? [value.length] : [] }),
    op(code, inputs, tensors, options) {
      const outputs = [tensors].flat().map((tensor) => add(typeof tensor === "string" ? { dtype: tensor } : tensor));
      graph.operators.push({ op: code, inputs, outputs, options });
      return Array.isArray(tensors) ? outputs : outputs[0];
    },
  });
  return graph;
}

const [INT, FLOAT] = ["int32", "float32"];

/** How a step reads the row `i` along an axis. */
const READS = {
  gather: ({ op }, x, i, axis) => op(Op.GATHER, [x, i], FLOAT, { tag: 23, fields: [{ int: axis }] }),
  slice({ ints, op }, x, i, axis) {
    const index = op(Op.RESHAPE, [i, ints([1])], INT);
    const begins = op(Op.CONCATENATION, axis > 0 ? [ints([0]), index] : [index, ints([0])], INT);
    const ends = op(Op.ADD, [begins, ints(1)], INT);
    const [picked, whole] = [1 << axis, 1 << (1 - axis)];
    const fields = [whole, whole, 0, 0, picked].map((int) => ({ int }));
    return op(Op.STRIDED_SLICE, [x, begins, ends, ints([1, 1])], FLOAT, { tag: 32, fields });
  },
};

/** How a step writes its item into the list, at the row `i`. */
const WRITES = {
  splice({ ints, op }, list, i, item, gap = 1) {
    const listed = (first, rest) => op(Op.CONCATENATION, [op(Op.RESHAPE, [first, ints([1])], INT), ints(rest)], INT);
    const before = op(Op.SLICE, [list, ints([0, 0, 0]), listed(i, [-1, -1])], FLOAT);
    const after = op(Op.SLICE, [list, listed(op(Op.ADD, [i, ints(gap)], INT), [0, 0]), ints([-1, -1, -1])], FLOAT);
    return op(Op.CONCATENATION, [before, item, after], FLOAT);
  },
  insert: (b, list, i, item) => WRITES.splice(b, list, i, item, 0),
  update({ ints, op }, list, i, item) {
    const starts = op(Op.CONCATENATION, [op(Op.RESHAPE, [i, ints([1])], INT), ints([0, 0])], INT);
    return op(Op.DYNAMIC_UPDATE_SLICE, [list, item, starts], FLOAT);
  },
  // Each item is added to the first row as it was, so the loop reads the list that it writes.
  accumulate(b, list, i, item) {
    const first = b.op(Op.GATHER, [list, b.ints([0])], FLOAT);
    return WRITES.splice(b, list, i, b.op(Op.ADD, [item, first], FLOAT));
  },
};

/** The same, on an array of rows. */
const PLAIN_WRITES = {
  splice: (list, i, item) => list.splice(i, 1, item),
  insert: (list, i, item) => list.splice(i, 0, item),
  update: (list, i, item) => list.splice(Math.min(i, list.length - 1), 1, item),
  accumulate: (list, i, item) => (list[i] = item.map((value, unit) => value + list[0][unit])),
};

/**
 * A TFLite WHILE over `x` of [length, 1, DEPTH], whose counter goes from `first` by `stride` until it is `end`. With
 * `isLive`, the end is an input. With `isBatchFirst`, `x` is [1, length, DEPTH]. With `isSliced`, a STRIDED_SLICE reads it.
 * The list has `rows`, which start as ones.
 */
export function whileLoop({ length, first = 0, stride = 1, end = length, rows = length, write = "splice", ...more }) {
  const { isLive, isBatchFirst, isSliced } = more;
  const shape = isBatchFirst ? [1, length, DEPTH] : [length, 1, DEPTH];
  const carried = ({ input }) => [input("i", INT), input("end", INT), ...["list", "h", "x"].map((name) => input(name))];
  const main = subgraph(({ input, constant, ints, op }) => {
    const x = input("x", FLOAT, shape);
    const list = constant(new Float32Array(rows * UNITS).fill(1), [rows, 1, UNITS]);
    const starts = [ints(first), isLive ? input("end", INT) : ints(end), list, constant(BIAS, [1, UNITS]), x];
    const results = [
      { name: "i", dtype: INT },
      INT,
      { name: "list", shape: [-1, 1, UNITS] },
      { name: "h", shape: [1, UNITS] },
      FLOAT,
    ];
    const outputs = op(Op.WHILE, starts, results, { tag: 93, fields: [{ int: 1 }, { int: 2 }] });
    return [outputs[0], outputs[2], outputs[3]];
  });
  const condition = subgraph((b) => {
    const [i, limit] = carried(b);
    return [b.op(Op.LESS, stride > 0 ? [i, limit] : [limit, i], "bool")];
  });
  const body = subgraph((b) => {
    const { constant, ints, op } = b;
    const [i, limit, list, h, x] = carried(b);
    const row = READS[isSliced ? "slice" : "gather"](b, x, i, isBatchFirst ? 1 : 0);
    const fed = op(Op.FULLY_CONNECTED, [row, constant(W, [UNITS, DEPTH]), constant(BIAS, [UNITS])], FLOAT);
    const kept = op(Op.FULLY_CONNECTED, [h, constant(U, [UNITS, UNITS])], FLOAT);
    const next = op(Op.TANH, [op(Op.ADD, [fed, kept], FLOAT)], FLOAT);
    const written = WRITES[write](b, list, i, op(Op.RESHAPE, [next, ints([1, 1, UNITS])], FLOAT));
    return [op(Op.ADD, [i, ints(stride)], INT), limit, written, next, x];
  });

  const x = numbers(length * DEPTH, length);
  function expected() {
    const list = Array.from({ length: rows }, () => Array(UNITS).fill(1));
    let [i, h] = [first, [...BIAS]];
    for (; stride > 0 ? i < end : i > end; i += stride) PLAIN_WRITES[write](list, i, (h = advance(h, x, i)));
    return { i: [i], list: list.flat(), h };
  }
  return { file: writeModel(main, condition, body), inputs: isLive ? [x, Int32Array.of(end)] : [x], expected };
}

/**
 * An ONNX Loop or Scan over `x` of [length, 1, DEPTH], with two states that change places, and three stacks: of the cell's state,
 * of the row that it read, and of a constant. A Loop with a `bound` also ends once the state's first number is not under it.
 */
export function onnxLoop({ length, kind = "Loop", bound }) {
  const cell = [
    node("Gemm", ["row", "w", "bias"], "fed", { transB: 1 }),
    node("Gemm", ["h", "u", "fed"], "sum", { transB: 1 }),
    node("Tanh", "sum", "next"),
  ];
  const results = ["other", "next", "next", "row", "bias"];
  const test = [node("Gather", ["next", "zero"], "number", { axis: 1 }), node("Less", ["number", "bound"], "stays")];
  const outputs = ["a", "b", "states", "rows", "biases"];
  const loop = [
    node("Shape", "x", "sizes"),
    node("Gather", ["sizes", "zero"], "count"),
    node("Loop", ["count", "", "first", "first"], outputs, {
      body: {
        nodes: [node("Gather", ["x", "i"], "row"), ...cell, ...(bound === undefined ? [] : test)],
        inputs: ["i", "go", "h", "other"],
        outputs: [bound === undefined ? "go" : "stays", ...results],
      },
    }),
  ];
  const body = { nodes: cell, inputs: ["h", "other", "row"], outputs: results };
  const file = writeOnnx({
    nodes: kind === "Loop" ? loop : [node("Scan", ["first", "first", "x"], outputs, { num_scan_inputs: 1, body })],
    inputs: [{ name: "x", shape: ["length", 1, DEPTH] }],
    outputs: outputs.map((name) => ({ name })),
    initializers: [
      { name: "w", data: W, shape: [UNITS, DEPTH] },
      { name: "u", data: U, shape: [UNITS, UNITS] },
      { name: "bias", data: BIAS },
      { name: "first", data: BIAS, shape: [1, UNITS] },
      { name: "zero", data: BigInt64Array.of(0n), shape: [] },
      { name: "bound", data: Float32Array.of(bound), shape: [] },
    ],
  });

  const x = numbers(length * DEPTH, length);
  function expected() {
    let [a, b] = [[...BIAS], [...BIAS]];
    const states = [];
    while (states.length < length && !(states.at(-1)?.[0] >= bound)) {
      [a, b] = [b, advance(a, x, states.length)];
      states.push(b);
    }
    const rows = [...x.subarray(0, states.length * DEPTH)];
    return { a, b, states: states.flat(), rows, biases: states.flatMap(() => [...BIAS]) };
  }
  return { file, inputs: [x], expected };
}

/** Each is `[name, loop]`. Constants count their steps, so each model is one stage. */
export const COUNTED = [
  ...[0, 1, 2, 7, 30].map((end) => [`${end} steps`, whileLoop({ length: Math.max(end, 1), end })]),
  ["a counter that goes down", whileLoop({ length: 7, first: 6, stride: -1, end: -1 })],
  ["rows that are left out", whileLoop({ length: 9, first: 1, stride: 3, rows: 11 })],
  ["a batch before the steps", whileLoop({ length: 7, isBatchFirst: true })],
  ["STRIDED_SLICE", whileLoop({ length: 7, isSliced: true })],
  ["STRIDED_SLICE of the second axis", whileLoop({ length: 7, isSliced: true, isBatchFirst: true })],
  ["DYNAMIC_UPDATE_SLICE", whileLoop({ length: 7, write: "update" })],
  ["updates that are moved to fit", whileLoop({ length: 7, rows: 4, write: "update" })],
  ...["Loop", "Scan"].flatMap((kind) =>
    [1, 6, 7].map((length) => [`a ${kind} of ${length}`, onnxLoop({ length, kind })]),
  ),
];

/** The step machine runs these. */
export const UNCOUNTED = [
  ["an end that is an input", whileLoop({ length: 7, end: 5, isLive: true })],
  ["a list that grows", whileLoop({ length: 7, write: "insert" })],
  ["a list that is read", whileLoop({ length: 7, write: "accumulate" })],
  ["a Loop that data ends", onnxLoop({ length: 31, bound: 0.3 })],
  ["more steps than a run may take without a pause", whileLoop({ length: 70_000 })],
];

/** The largest error in the model's outputs. It is Infinity if a length is wrong. */
export async function errorOf(model, { inputs, expected }) {
  const outputs = await model.run(inputs);
  const errors = Object.entries(expected()).map(([name, values]) => {
    const { data } = outputs[name];
    if (data.length !== values.length) return Infinity;
    return values.reduce((most, value, i) => Math.max(most, Math.abs(data[i] - value)), 0);
  });
  return Math.max(...errors);
}
