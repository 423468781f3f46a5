// Writes small ONNX files, valid or not, for tests of the API. The numbers of the fields are those of onnx.proto.
const TYPES = [
  ...[undefined, "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool", "float16"],
  ...["float64", "uint32", "uint64", "complex64", "complex128", "bfloat16"],
];
[TYPES[21], TYPES[22]] = ["uint4", "int4"];

const bytesOf = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
const codeOf = (dtype) => (typeof dtype === "number" ? dtype : TYPES.indexOf(dtype));

function varint(number) {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(number));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Uint8Array.of(...bytes, Number(rest));
}

function join(parts) {
  const joined = new Uint8Array(parts.reduce((total, part) => total + part.length, 0));
  parts.reduce((at, part) => (joined.set(part, at), at + part.length), 0);
  return joined;
}

/**
 * Encodes a message, whose keys are the numbers of its fields. A value is undefined, an integer, a string, a typed array,
 * `{ float }`, another message, or an array of those for a repeated field.
 */
export function encode(message) {
  const fields = Object.entries(message).flatMap(([number, values]) =>
    [values].flat().flatMap((value) => {
      if (value === undefined) return [];
      if (typeof value === "number" || typeof value === "bigint") return [varint(number * 8), varint(value)];
      if (value.float !== undefined) return [varint(number * 8 + 5), bytesOf(Float32Array.of(value.float))];
      if (typeof value === "string") value = new TextEncoder().encode(value);
      const bytes = ArrayBuffer.isView(value) ? bytesOf(value) : encode(value);
      return [varint(number * 8 + 2), varint(bytes.length), bytes];
    }),
  );
  return join(fields);
}

const properties = (record = {}) => Object.entries(record).map(([key, value]) => ({ 1: key, 2: String(value) }));
const opsetsOf = (opsets) => Object.entries(opsets).map(([domain, version]) => ({ 1: domain, 2: version }));

/** The fields of a TensorProto. */
export function tensorFields({ name, data, external, shape = [data.length], dtype }) {
  dtype ??= Array.isArray(data) ? "string" : (data?.constructor.name.toLowerCase().replace(/big|array/g, "") ?? 1);
  const stored = external ? { 13: properties(external), 14: 1 } : { [Array.isArray(data) ? 6 : 9]: data };
  return { 1: shape, 2: codeOf(dtype), 8: name, ...stored };
}

function valueFields(value) {
  if (typeof value === "string") return { 1: value };
  const { name, dtype = "float32", shape } = value;
  const sizes = shape?.map((size) => (typeof size === "string" ? { 2: size } : size < 0 ? {} : { 1: size }));
  return { 1: name, 2: { 1: { 1: codeOf(dtype), 2: sizes && { 1: sizes } } } };
}

function attributeFields([name, value]) {
  const fields = (kind, number, content) => ({ 1: name, [number]: content, 20: kind });
  if (value.reference) return { 1: name, 21: value.reference };
  if (value.float !== undefined) return fields(1, 2, value);
  if (typeof value === "string") return fields(3, 4, value);
  if (typeof value !== "object") return fields(2, 3, value);
  if (value instanceof Float32Array) return fields(6, 7, value);
  if (Array.isArray(value)) return typeof value[0] === "string" ? fields(8, 9, value) : fields(7, 8, value);
  return value.nodes ? fields(5, 6, graphFields(value)) : fields(4, 5, tensorFields(value));
}

function nodeFields({ op, inputs, outputs, attributes = {}, name, domain }) {
  return { 1: inputs, 2: outputs, 3: name, 4: op, 5: Object.entries(attributes).map(attributeFields), 7: domain };
}

function graphFields({ nodes, initializers = [], inputs = [], outputs }) {
  return {
    1: nodes.map(nodeFields),
    2: "graph",
    5: initializers.map(tensorFields),
    11: inputs.map(valueFields),
    12: outputs.map(valueFields),
  };
}

/**
 * A node. Its inputs and outputs are each a name or a list of names, and an `op` such as "com.microsoft.Gelu" includes its domain.
 * An attribute is an integer, `{ float }`, a string, an array of integers or strings, a Float32Array, a tensor, a graph,
 * or within a function `{ reference }`.
 */
export function node(op, inputs, outputs, attributes) {
  const dot = op.lastIndexOf(".");
  return { op: op.slice(dot + 1), domain: dot < 0 ? undefined : op.slice(0, dot), inputs, outputs, attributes };
}

/**
 * A file with this graph, which is `{ nodes, inputs, outputs, initializers }`.
 * An input or an output is `{ name, dtype, shape }`, where a size of -1 is free, and so is one that is a name. In a subgraph it may be only a name.
 * A tensor is `{ name, data, shape, dtype }`, where `data` is a typed array or an array of strings. In place of `data` it may have
 * `external`, which is `{ location, offset, length }`.
 * A function is `{ name, domain, inputs, outputs, nodes, defaults }`. `opsets` has the versions of other domains than the standard's.
 */
export function writeOnnx(graph, { opset = 21, opsets, functions = [], description, metadata } = {}) {
  const domains = [graph, ...functions].flatMap(({ nodes }) => nodes.map(({ domain }) => [domain ?? "", 1]));
  const imports = opsetsOf({ ...Object.fromEntries(domains), "": opset, ...opsets });
  const local = functions.map(({ name, domain, inputs, outputs, nodes, defaults = {} }) => ({
    ...{ 1: name, 4: inputs, 5: outputs, 7: nodes.map(nodeFields), 9: imports, 10: domain },
    11: Object.entries(defaults).map(attributeFields),
  }));
  return encode({
    ...{ 1: 10, 2: "tests", 6: description, 7: graphFields(graph) },
    ...{ 8: imports, 14: properties(metadata), 25: local },
  });
}

/** Moves a graph's initializers to the files that `locate` names. Gives the new graph, and the files by their names. */
export function withExternalData(graph, locate = () => "model.onnx_data") {
  const files = {};
  const initializers = graph.initializers.map((tensor) => {
    const location = locate(tensor);
    const before = files[location] ?? new Uint8Array();
    files[location] = join([before, bytesOf(tensor.data)]);
    return { ...tensor, external: { location, offset: before.length, length: tensor.data.byteLength } };
  });
  return { graph: { ...graph, initializers }, files };
}

/** The graph `y = op(x)`, or with two names `y = op(a, b)`. All its tensors are alike. */
export const elementwiseGraph = (op, names, tensor = { shape: [2, 2] }) => ({
  nodes: [node(op, names, "y")],
  inputs: names.map((name) => ({ name, ...tensor })),
  outputs: [{ name: "y", ...tensor }],
});

/** `y = -x`, in float32[2,2]. */
export const ONNX_NEGATE = writeOnnx(elementwiseGraph("Neg", ["x"]));

/** The graph `y = x * scale + bias`, in float32[batch,2]. */
export const affineGraph = (scale = [2, 3], bias = [10, 20]) => ({
  nodes: [node("Mul", ["x", "scale"], "scaled"), node("Add", ["scaled", "bias"], "y")],
  inputs: [{ name: "x", shape: ["batch", 2] }],
  outputs: [{ name: "y", shape: ["batch", 2] }],
  initializers: [
    { name: "scale", data: Float32Array.from(scale) },
    { name: "bias", data: Float32Array.from(bias) },
  ],
});

/** That graph as a file that names `location` for its weights, and the bytes that belong there. */
export function externalAffine(location = "model.onnx_data", scale = undefined) {
  const { graph, files } = withExternalData(affineGraph(scale), () => location);
  return { model: writeOnnx(graph), data: files[location] };
}

/** Scores an NCHW image by the mean of each channel, and names the classes as Ultralytics' exporter does. */
export function colourClassifier(shape, dtype = "float32") {
  const graph = {
    nodes: [node("ReduceMean", "x", "y", { axes: [2, 3], keepdims: 0 })],
    inputs: [{ name: "x", dtype, shape }],
    outputs: [{ name: "y", dtype, shape: [shape[0], 3] }],
  };
  const metadata = { task: "classify", stride: 1, names: "{0: 'red', 1: 'green', 2: 'blue'}" };
  return writeOnnx(graph, { opset: 17, metadata });
}
