// Small ONNX models whose inputs grow by a step in each run, and the program that runs them. It is written against
// onnxruntime's API, so that onnxruntime-web gives the expected values.
import { node, writeOnnx } from "./onnx.js";
import { seeded } from "./random.js";

const [FLOAT, INT32, INT64, BOOL, FLOAT16] = [1, 6, 7, 9, 10];
const [HEADS, SHARED, DEPTH] = [4, 2, 16];
const WIDTH = HEADS * DEPTH;

/** Collects nodes. An operand is a name, a number or a list of them for an int64 constant, or a tensor. */
class Writer {
  nodes = [];
  initializers = [];
  #random = seeded(7);

  op(type, operands, attributes, results = [`v${this.nodes.length}`]) {
    const names = operands.map((operand) => (typeof operand === "string" ? operand : this.constant(operand)));
    this.nodes.push(node(type, names, results, attributes));
    return results[0];
  }

  constant(operand) {
    const name = `c${this.initializers.length}`;
    const whole = () => ({
      data: BigInt64Array.from([operand].flat(), BigInt),
      shape: operand.length ? undefined : [],
    });
    this.initializers.push({ name, ...(operand.data ? operand : whole()) });
    return name;
  }

  weights(...shape) {
    const count = shape.reduce((a, b) => a * b);
    return this.constant({ shape, data: Float32Array.from({ length: count }, () => this.#random.real(-0.3, 0.3)) });
  }

  real = (value) => ({ data: Float32Array.of(value), shape: [] });
  cast = (x, to) => this.op("Cast", [x], { to });
  size = (x, axis) => this.op("Gather", [this.op("Shape", [x]), axis]);
  list = (...sizes) =>
    this.op(
      "Concat",
      sizes.map((size) => this.op("Unsqueeze", [size, [0]])),
      { axis: 0 },
    );
}

const port = (name, shape, dtype) => ({ name, shape, dtype });

/** Attention as PyTorch's exporter spells it out, with a mask and positions that follow from shapes. */
function plainAttention(w, [q, k, v], layer, { window, isHalf, isCapped }) {
  const heads = (x, count) => w.op("Transpose", [w.op("Reshape", [x, [0, 0, count, DEPTH]])], { perm: [0, 2, 1, 3] });
  const [keys, values] = [k, v].map((x, i) => {
    const rows = isHalf ? w.cast(heads(x, SHARED), FLOAT16) : heads(x, SHARED);
    const stored = w.op("Concat", [`past${layer}${i}`, rows], { axis: 2 }, [`present${layer}${i}`]);
    const all = isHalf ? w.cast(stored, FLOAT) : stored;
    const shape = w.list(w.size(all, 0), SHARED, HEADS / SHARED, w.size(all, 2), DEPTH);
    return w.op("Reshape", [w.op("Expand", [w.op("Unsqueeze", [all, [2]]), shape]), [0, HEADS, -1, DEPTH]]);
  });
  const places = w.op("Unsqueeze", [w.op("Range", [w.size(`past${layer}0`, 2), w.size(keys, 2), 1]), [1]]);
  const distances = w.op("Sub", [places, w.op("Range", [0, w.size(keys, 2), 1])]);
  let isSeen = w.op("GreaterOrEqual", [distances, 0]);
  if (window) isSeen = w.op("And", [isSeen, w.op("Less", [distances, window])]);
  isSeen = w.op("And", [isSeen, w.cast(w.op("Unsqueeze", ["mask", [1, 2]]), BOOL)]);
  const products = w.op("MatMul", [heads(q, HEADS), w.op("Transpose", [keys], { perm: [0, 1, 3, 2] })]);
  const scores = isCapped ? w.op("Tanh", [products]) : products;
  const shares = w.op("Softmax", [w.op("Add", [scores, w.op("Where", [isSeen, w.real(0), w.real(-1e9)])])]);
  return w.op("Reshape", [
    w.op("Transpose", [w.op("MatMul", [shares, values])], { perm: [0, 2, 1, 3] }),
    [0, 0, WIDTH],
  ]);
}

function standardAttention(w, parts, layer) {
  const results = [`attended${layer}`, `present${layer}0`, `present${layer}1`];
  const attributes = { q_num_heads: HEADS, kv_num_heads: SHARED, is_causal: 1 };
  return w.op("Attention", [...parts, "", `past${layer}0`, `past${layer}1`], attributes, results);
}

function groupQueryAttention(w, parts, layer, { window = -1 }) {
  const counts = w.cast(w.op("Sub", [w.op("ReduceSum", ["mask", [1]], { keepdims: 0 }), 1]), INT32);
  const tables = [w.weights(2000, DEPTH / 2), w.weights(2000, DEPTH / 2)];
  return w.op(
    "com.microsoft.GroupQueryAttention",
    [...parts, `past${layer}0`, `past${layer}1`, counts, w.cast(w.size("mask", 1), INT32), ...tables],
    { num_heads: HEADS, kv_num_heads: SHARED, do_rotary: 1, local_window_size: window },
    [`attended${layer}`, `present${layer}0`, `present${layer}1`],
  );
}

/** A decoder of two layers. With `positions`, it adds a slice of a table that has so many. */
function decoder(attend, options = {}) {
  const w = new Writer();
  let x = "x";
  if (options.positions) {
    const ends = [w.size("past00", 2), w.size("mask", 1)].map((size) => w.list(size));
    x = w.op("Add", [x, w.op("Slice", [w.weights(options.positions, WIDTH), ...ends])]);
  }
  for (const layer of [0, 1]) {
    const parts = [HEADS, SHARED, SHARED].map((count) => w.op("MatMul", [x, w.weights(WIDTH, count * DEPTH)]));
    x = w.op("Tanh", [w.op("Add", [x, attend(w, parts, layer, options)])]);
  }
  w.op("MatMul", [x, w.weights(WIDTH, 3)], {}, ["y"]);
  const dtype = options.isHalf ? "float16" : "float32";
  const caches = (name) => ["00", "01", "10", "11"].map((id) => port(name + id, ["batch", SHARED, name, DEPTH], dtype));
  const inputs = [port("x", ["batch", "new", WIDTH]), port("mask", ["batch", "present"], "int64"), ...caches("past")];
  const graph = { ...w, inputs, outputs: [port("y", ["batch", "new", 3]), ...caches("present")] };
  if (!options.isBranch) return writeOnnx(graph, { opset: 23 });
  // A merged file has the whole decoder in each branch of an If.
  const inner = (name) => (/^(y|present)/.test(name) ? `inner_${name}` : name);
  const nodes = w.nodes.map((each) => ({ ...each, inputs: each.inputs.map(inner), outputs: each.outputs.map(inner) }));
  const branch = { nodes, outputs: graph.outputs.map((output) => ({ ...output, name: inner(output.name) })) };
  const names = graph.outputs.map(({ name }) => name);
  const choice = node("If", "has_past", names, { then_branch: branch, else_branch: branch });
  return writeOnnx({ ...graph, nodes: [choice], inputs: [...inputs, port("has_past", [1], "bool")] }, { opset: 23 });
}

/** A model that appends `x` to its cache, and gives the float32 that `compute` makes of the two. */
function appender(compute) {
  const w = new Writer();
  const rows = w.op("Reshape", [w.op("Slice", ["x", [0], [SHARED * DEPTH], [2]]), [0, SHARED, -1, DEPTH]]);
  const all = w.op("Concat", ["past00", rows], { axis: 2 }, ["present00"]);
  w.op("Cast", [compute(w, w.size(all, 2), w.op("ReduceMean", [all, [0, 1, 3]], { keepdims: 0 }))], { to: FLOAT }, [
    "y",
  ]);
  const cache = (name) => port(`${name}00`, ["batch", SHARED, name, DEPTH]);
  const inputs = [port("x", ["batch", "new", WIDTH]), cache("past")];
  return writeOnnx({ ...w, inputs, outputs: [port("y"), cache("present")] });
}

const ones = (w, count) => w.op("Expand", [w.real(1), w.list(count)]);
const sum = (w, x) => w.op("ReduceSum", [x], { keepdims: 0 });

/** It is T5's bias, as older versions of transformers export it. */
function lastRowOfPairs(w, length) {
  const places = w.op("Range", [0, length, 1]);
  const distances = w.op("Abs", [w.op("Sub", [places, w.op("Unsqueeze", [places, [1]])])]);
  const buckets = w.op("Where", [
    w.op("Less", [distances, 4]),
    distances,
    w.op("Add", [w.op("Mod", [distances, 5]), 4]),
  ]);
  const biases = w.op("Transpose", [w.op("Gather", [w.weights(9, 2), buckets])], { perm: [2, 0, 1] });
  return w.op("Slice", [w.op("Unsqueeze", [biases, [0]]), [-1], [1e6], [2]]);
}

/** A random formula of the length, whose value is small. */
function formula(w, length, random, depth) {
  if (depth === 0) return random.chance(0.6) ? length : w.constant(random.int(1, 40));
  const [a, b] = [0, 1].map(() => formula(w, length, random, random.int(0, depth - 1)));
  const type = random.pick("Add", "Sub", "Min", "Max", "Mod", "Div", "Equal", "Less", "Abs", "Bool", "Mul");
  if (type === "Abs") return w.op("Abs", [w.op("Sub", [a, b])]);
  if (type === "Bool") return w.cast(w.cast(w.op("Sub", [a, b]), BOOL), INT64);
  if (type === "Equal" || type === "Less") return w.op("Where", [w.op(type, [a, b]), 3, a]);
  if (type === "Mul") return w.op("Mul", [a, random.int(-2, 2)]);
  return w.op(type, [a, type === "Mod" || type === "Div" ? random.pick(2, 3, 16, 32) : b]);
}

/** These are a growing stage's work. `prompts` has the length of each sequence's prompt, and is [3] by default. */
export const DECODERS = {
  "a plain export": { model: decoder(plainAttention) },
  "a plain export, for a batch with padding": { model: decoder(plainAttention), prompts: [5, 3] },
  "a plain export with a sliding window": { model: decoder(plainAttention, { window: 20 }) },
  "a plain export with a float16 cache": { model: decoder(plainAttention, { isHalf: true }), tolerance: 4e-3 },
  "a plain export that takes two tokens in a step": { model: decoder(plainAttention), stride: 2 },
  "a plain export with capped scores": { model: decoder(plainAttention, { isCapped: true }) },
  "the same, for a batch that takes three tokens in a step": {
    model: decoder(plainAttention, { isCapped: true }),
    prompts: [5, 3],
    stride: 3,
  },
  "a merged export": { model: decoder(plainAttention, { isBranch: true }) },
  "the standard's Attention": { model: decoder(standardAttention) },
  GroupQueryAttention: { model: decoder(groupQueryAttention) },
  "GroupQueryAttention, for a batch with padding": { model: decoder(groupQueryAttention), prompts: [5, 3] },
  "GroupQueryAttention with a sliding window": { model: decoder(groupQueryAttention, { window: 20 }) },
  "a length that is data": { model: appender((w, n) => w.op("Sqrt", [w.cast(w.op("Mod", [n, 7]), FLOAT)])) },
  "data that differs at one length": { model: appender((w, n) => w.op("Where", [w.op("Equal", [n, 23]), 5, n])) },
  "a table that the length indexes": { model: appender((w, n) => w.op("Gather", [w.weights(2000), n])) },
  "the last row of a table for each pair of positions": { model: appender(lastRowOfPairs) },
  "a row of a quantized table": {
    model: appender((w, n) => {
      const table = { shape: [2000, 2, 3], data: Int8Array.from({ length: 12000 }, (_, i) => i % 101) };
      const row = w.op("Slice", [table, w.list(n), w.list(w.op("Add", [n, 1]))]);
      return w.op("Transpose", [w.op("DequantizeLinear", [row, w.real(0.5)])]);
    }),
  },
  "an output that grows": { model: appender((w, n, means) => w.op("Pad", [means, w.list(n, 2)])) },
};

/** In these, some lengths have a graph of their own. */
export const IRREGULAR = {
  "a table of positions that ends": { model: decoder(plainAttention, { positions: 42 }) },
  "a size that differs at one length": {
    model: appender((w, n) => ones(w, w.op("Where", [w.op("Equal", [n, 23]), 5, n]))),
  },
  "a size that is padded to a multiple": {
    model: appender((w, n, means) => w.op("Pad", [means, w.list(0, w.op("Mod", [w.op("Neg", [n]), 16]))])),
  },
  "a size from a table": {
    model: appender((w, n) => ones(w, w.op("Gather", [Array.from({ length: 2000 }, (_, i) => (i === 23 ? 2 : 1)), n]))),
  },
  "the last rows of a cache": { model: appender((w, n, means) => w.op("Slice", [means, [-20], [1e6]])) },
  "every third row of a cache": { model: appender((w, n, means) => w.op("Slice", [means, [0], [1e6], [0], [3]])) },
  "a limit that is an attribute": {
    model: appender((w, n, means) => w.op("Clip", [means, w.op("Div", [w.real(-1), w.cast(n, FLOAT)])])),
  },
  "a kernel that has captured the length": { model: appender((w, n, means) => w.op("Acos", [means])) },
  "a branch on the length": {
    model: appender((w, n, means) => {
      const branch = (type) => ({ nodes: [node(type, means, type)], outputs: [port(type)] });
      return w.op("If", [w.op("Equal", [n, 23])], { then_branch: branch("Neg"), else_branch: branch("Abs") });
    }),
  },
  "a loop of as many steps as the length": {
    model: appender((w, n) => {
      const outer = w.nodes.length;
      const last = w.op("Div", [w.op("Mod", ["i", 8]), 6]);
      w.op("Identity", ["goes_on"], {}, ["still"]);
      const whole = (name) => port(name, [], "int64");
      const inputs = [whole("i"), port("goes_on", [], "bool"), whole("before")];
      const body = { nodes: w.nodes.splice(outer), inputs, outputs: [port("still", [], "bool"), whole(last)] };
      return w.op("Loop", [n, { data: Uint8Array.of(1), dtype: "bool", shape: [] }, 0], { body }, ["last"]);
    }),
  },
  "a count of distinct lengths": { model: appender((w, n) => w.op("Unique", [w.list(w.op("Mul", [n, 1]), 20)])) },
  "an item of a sequence": {
    model: appender((w, n) => {
      const sizes = Array.from({ length: 600 }, (_, i) => ({ 20: 1, 21: 3 })[i] ?? 2);
      return w.op("SequenceAt", [w.op("SplitToSequence", [w.weights(1200), sizes]), n]);
    }),
  },
  "a stage that data ends": {
    model: appender((w, n, means) => w.op("Add", [sum(w, w.op("NonZero", [w.op("Relu", [means])])), n])),
  },
  "a length that a stage has computed": {
    model: appender((w, n, means) => ones(w, w.cast(sum(w, w.op("Sign", [w.op("Exp", [means])])), INT64))),
  },
  ...Object.fromEntries(
    Array.from({ length: 40 }, (_, seed) => {
      const compute = (w, n) => ones(w, w.op("Abs", [formula(w, n, seeded(seed), 3)]));
      return [`a size from random formula ${seed}`, { model: appender((w, n) => sum(w, compute(w, n))) }];
    }),
  ),
};

/** One generation. Its `step` runs the prompts and then a token at a time, and feeds the caches back. */
export function generation(ort, session, { prompts = [3], stride = 1 } = {}) {
  const random = seeded(prompts[0]);
  const batch = prompts.length;
  const feeds = {};
  for (const { name, type } of session.inputMetadata) {
    const data = type === "float16" ? new Uint16Array() : new Float32Array();
    if (name.startsWith("past")) feeds[name] = new ort.Tensor(type, data, [batch, SHARED, 0, DEPTH]);
  }
  let length = 0;
  return {
    feeds,
    async step(options) {
      const added = length === 0 ? prompts[0] : stride;
      const isToken = (_, i) => {
        const place = i % (length + added);
        return place < prompts[Math.floor(i / (length + added))] || place >= prompts[0] ? 1n : 0n;
      };
      const x = Float32Array.from({ length: batch * added * WIDTH }, () => random.real(-1, 1));
      const mask = BigInt64Array.from({ length: batch * (length + added) }, isToken);
      const fresh = {
        x: new ort.Tensor("float32", x, [batch, added, WIDTH]),
        mask: new ort.Tensor("int64", mask, [batch, length + added]),
        has_past: new ort.Tensor("bool", [length > 0], [1]),
      };
      for (const name of session.inputNames) feeds[name] = fresh[name] ?? feeds[name];
      const outputs = await session.run(feeds, options ?? {});
      length += added;
      for (const name in outputs) if (name !== "y") feeds[name.replace("present", "past")] = outputs[name];
      return outputs;
    },
  };
}

export const STEPS = 40;

/** Gives each step's `y`, and then one cache from the middle and from the end. All are read after the last step. */
export async function seenIn(ort, session, options) {
  const sequence = generation(ort, session, options);
  const steps = [];
  while (steps.length < STEPS) steps.push(await sequence.step());
  const caches = [steps[STEPS / 2].present00, steps.at(-1).present00].filter(({ type }) => type === "float32");
  return [...steps.map(({ y }) => y), ...caches].map(({ dims, data }) => ({ dims: [...dims], data: Array.from(data) }));
}
