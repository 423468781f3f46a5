// Writes small TFLite files, valid or not, for tests of the API. Operators' values are tested in tests/peers.
import { Builder } from "flatbuffers";

const TYPES = ["float32", "float16", "int32", "uint8", "int64", "string", "bool", "int16", "complex64", "int8"];
TYPES[17] = "int4";

export const Op = {
  ADD: 0,
  AVERAGE_POOL_2D: 1,
  CONCATENATION: 2,
  CONV_2D: 3,
  DEPTHWISE_CONV_2D: 4,
  DEQUANTIZE: 6,
  FLOOR: 8,
  FLOOR_DIV: 90,
  FULLY_CONNECTED: 9,
  L2_POOL_2D: 12,
  LOGISTIC: 14,
  MAX_POOL_2D: 17,
  MUL: 18,
  RELU: 19,
  RELU6: 21,
  RESHAPE: 22,
  SOFTMAX: 25,
  TANH: 28,
  CUSTOM: 32,
  GATHER: 36,
  TRANSPOSE: 39,
  DIV: 42,
  STRIDED_SLICE: 45,
  CAST: 53,
  PRELU: 54,
  LESS: 58,
  NEG: 59,
  SLICE: 65,
  TRANSPOSE_CONV: 67,
  POW: 78,
  REDUCE_MAX: 82,
  LEAKY_RELU: 98,
  CEIL: 104,
  ELU: 111,
  QUANTIZE: 114,
  ROUND: 116,
  HARD_SWISH: 117,
  IF: 118,
  WHILE: 119,
  BATCH_MATMUL: 126,
  CALL_ONCE: 129,
  BROADCAST_TO: 130,
  VAR_HANDLE: 142,
  READ_VARIABLE: 143,
  ASSIGN_VARIABLE: 144,
  DYNAMIC_UPDATE_SLICE: 151,
  STABLEHLO_ADD: 163,
  STABLEHLO_SCATTER: 190,
  STABLEHLO_PAD: 195,
  STABLEHLO_GATHER: 201,
  STABLEHLO_COMPOSITE: 206,
  UNIDIRECTIONAL_SEQUENCE_RNN: 35,
};

/**
 * Writes a table. Each field is undefined, `{ byte }`, `{ int }`, `{ long }`, `{ float }`, a string, a typed array, `{ table }` with the fields
 * of another table, or an array that holds the fields of several.
 */
function writeTable(builder, fields) {
  const offsets = fields.map((field) => field !== undefined && writeOutOfLine(builder, field));
  builder.startObject(fields.length);
  fields.forEach((field, slot) => {
    if (offsets[slot]) builder.addFieldOffset(slot, offsets[slot], 0);
    else if (field?.byte !== undefined) builder.addFieldInt8(slot, field.byte, null);
    else if (field?.int !== undefined) builder.addFieldInt32(slot, field.int, null);
    else if (field?.float !== undefined) builder.addFieldFloat32(slot, field.float, null);
    else if (field?.long !== undefined) builder.addFieldInt64(slot, BigInt(field.long), null);
  });
  return builder.endObject();
}

function writeOutOfLine(builder, field) {
  if (typeof field === "string") return builder.createString(field);
  if (field.table) return writeTable(builder, field.table);
  if (ArrayBuffer.isView(field)) {
    builder.startVector(field.BYTES_PER_ELEMENT, field.length, 16);
    for (const byte of bytesOf(field).toReversed()) builder.writeInt8(byte);
    return builder.endVector();
  }
  if (!Array.isArray(field)) return undefined;
  const tables = field.map((each) => writeTable(builder, each));
  builder.startVector(4, tables.length, 4);
  for (const table of tables.toReversed()) builder.addOffset(table);
  return builder.endVector();
}

export function writeRoot(fields, identifier) {
  const builder = new Builder();
  builder.finish(writeTable(builder, fields), identifier);
  return builder.asUint8Array().slice();
}

const bytesOf = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
const ints = (list) => Int32Array.from(list);

function quantizationFields({ scale, zeroPoint = 0, axis }) {
  const scales = Float32Array.from([scale].flat());
  const zeroPoints = new BigInt64Array(scales.length).fill(BigInt(zeroPoint));
  return [undefined, undefined, scales, zeroPoints, undefined, undefined, { int: axis }];
}

function blockwiseFields({ scales, size }) {
  return [...Array(4), { byte: 2 }, { table: [{ int: scales }, { int: -1 }, { int: size }] }];
}

function tensorFields(
  { name, dtype = "float32", shape, data, scale, zeroPoint, axis, blocks, isVariable, range },
  buffers,
) {
  const buffer = range ? [undefined, ...range.map((long) => ({ long }))] : data && [bytesOf(data)];
  const quantization = blocks ? blockwiseFields(blocks) : scale && quantizationFields({ scale, zeroPoint, axis });
  return [
    ints(shape.map(Math.abs)),
    { byte: typeof dtype === "number" ? dtype : TYPES.indexOf(dtype) },
    { int: buffer ? buffers.push(buffer) - 1 : 0 },
    name,
    quantization && { table: quantization },
    isVariable && { byte: 1 },
    undefined,
    ints(shape),
  ];
}

function operatorFields({ op, inputs, outputs, options, customOptions }, codes) {
  const code = typeof op === "string" ? Op.CUSTOM : op;
  const custom = typeof op === "string" ? op : undefined;
  const index = codes.push([{ byte: Math.min(code, 127) }, custom, undefined, { int: code }]) - 1;
  const fields = [{ int: index }, ints(inputs), ints(outputs)];
  // The newest operators' options are in a second union.
  const slot = code >= Op.STABLEHLO_ADD ? 11 : 3;
  if (options) [fields[slot], fields[slot + 1]] = [{ byte: options.tag }, { table: options.fields }];
  fields[5] = customOptions;
  return [...fields];
}

/**
 * A file with these subgraphs, each `{ tensors, inputs, outputs, operators, signature?, metadata? }`, where
 * `metadata` is the fields of a ModelMetadata table.
 * A tensor is `{ name, dtype, shape, data, scale, zeroPoint, isVariable }`, where a size of -1 is free. In place of
 * `data` it may have a `range`, the offset and the size of data that follows the flatbuffer. With an `axis`, `scale` is a list.
 * In place of a `scale` it may have `blocks`: their `size`, and the index of the tensor that holds their `scales`.
 * An operator is `{ op, inputs, outputs, options: { tag, fields }, customOptions }`, where `op` is a code or a custom name.
 */
export function writeModel(...subgraphs) {
  const [codes, buffers, signatures] = [[], [[]], []];
  const tables = subgraphs.map(({ tensors, inputs, outputs, operators, signature }, index) => {
    const names = (list) => list.map((tensor) => [tensors[tensor].name, { int: tensor }]);
    if (signature) signatures.push([names(inputs), names(outputs), signature, undefined, { int: index }]);
    return [
      tensors.map((tensor) => tensorFields(tensor, buffers)),
      ints(inputs),
      ints(outputs),
      operators.map((operator) => operatorFields(operator, codes)),
    ];
  });
  const described = subgraphs
    .filter(({ metadata }) => metadata)
    .map(({ metadata }) => ["TFLITE_METADATA", { int: buffers.push([writeRoot(metadata, "M001")]) - 1 }]);
  return writeRoot([{ int: 3 }, codes, tables, undefined, buffers, undefined, described, signatures], "TFL3");
}

/** The same tables, marked as a Circle file. */
export function asCircle(model) {
  const marked = Uint8Array.from(model);
  marked.set(new TextEncoder().encode("CIR0"), 4);
  return marked;
}

/** The subgraph `y = op(x)`, or with two names `y = op(a, b)`. All its tensors are alike. */
export function elementwise(op, names, tensor = { shape: [2, 2] }) {
  const inputs = names.map((_name, index) => index);
  return {
    tensors: [...names, "y"].map((name) => ({ name, ...tensor })),
    inputs,
    outputs: [names.length],
    operators: [{ op, inputs, outputs: [names.length] }],
  };
}

/** `y = -x`, in float32[2,2]. */
export const NEGATE = writeModel(elementwise(Op.NEG, ["x"]));

/** `y = a + b`, in float32[2,2]. */
export const SUM = writeModel(elementwise(Op.ADD, ["a", "b"]));

/** `y = x - relu(x)`, in float32[2,2] and three operators. */
export const CHAIN = writeModel({
  tensors: ["x", "positive", "negated", "y"].map((name) => ({ name, shape: [2, 2] })),
  inputs: [0],
  outputs: [3],
  operators: [
    { op: Op.RELU, inputs: [0], outputs: [1] },
    { op: Op.NEG, inputs: [1], outputs: [2] },
    { op: Op.ADD, inputs: [0, 2], outputs: [3] },
  ],
});

/** A recurrent cell that adds up its inputs, of float32[1,any,1], and gives the total after each. */
export const RUNNING_SUM = writeModel({
  tensors: [
    { name: "x", shape: [1, -1, 1] },
    { name: "one", shape: [1, 1], data: Float32Array.of(1) },
    { name: "zero", shape: [1], data: Float32Array.of(0) },
    { name: "total", shape: [1, 1], isVariable: true },
    { name: "y", shape: [1, -1, 1] },
  ],
  inputs: [0],
  outputs: [4],
  operators: [{ op: Op.UNIDIRECTIONAL_SEQUENCE_RNN, inputs: [0, 1, 1, 2, 3], outputs: [4] }],
});

/** The same for float32[64,any,128], which is just enough work for "auto" to try a device. */
export const ACCUMULATOR = writeModel({
  tensors: [
    { name: "x", shape: [64, -1, 128] },
    { name: "identity", shape: [128, 128], data: Float32Array.from({ length: 128 ** 2 }, (_, i) => i % 129 === 0) },
    { name: "zero", shape: [128], data: new Float32Array(128) },
    { name: "total", shape: [64, 128], isVariable: true },
    { name: "y", shape: [64, -1, 128] },
  ],
  inputs: [0],
  outputs: [4],
  operators: [{ op: Op.UNIDIRECTIONAL_SEQUENCE_RNN, inputs: [0, 1, 1, 2, 3], outputs: [4] }],
});

/**
 * The fields of a TensorMetadata table. `labels` names a file, and `calibration` is `{ file, transformation, defaultScore }`.
 * `audio` is `[sampleRate, channels]`, and `box` is `{ index, type, coordinateType }`.
 */
function tensorMetadata({ name, mean, std, labels, calibration, minScore, audio, box }) {
  const units = [
    mean && [{ byte: 1 }, { table: [Float32Array.from(mean), Float32Array.from(std)] }],
    calibration && [
      { byte: 2 },
      { table: [{ byte: calibration.transformation }, { float: calibration.defaultScore }] },
    ],
    minScore !== undefined && [{ byte: 3 }, { table: [{ float: minScore }] }],
  ];
  const files = [labels && [labels, undefined, { byte: 2 }], calibration && [calibration.file, undefined, { byte: 4 }]];
  const content =
    (audio && [{ byte: 4 }, { table: audio.map((int) => ({ int })) }]) ??
    (box && [{ byte: 3 }, { table: [box.index && ints(box.index), { byte: box.type }, { byte: box.coordinateType }] }]);
  return [
    name,
    undefined,
    undefined,
    content && { table: content },
    units.filter(Boolean),
    undefined,
    files.filter(Boolean),
  ];
}

/** The fields of a ModelMetadata table, for a model with one input and one output or a list of them. `custom` has bytes by name. */
export const modelMetadata = (name, input, outputs, custom) => [
  name,
  "For tests",
  "v1",
  [
    [
      undefined,
      undefined,
      [tensorMetadata(input)],
      [outputs].flat().map(tensorMetadata),
      ...Array(5),
      custom && Object.entries(custom),
    ],
  ],
];

/** Squares the matrix of the sums of a column and a row, which takes n³ products for inputs of n numbers. */
export const CUBIC = writeModel({
  tensors: [
    { name: "column", shape: [-1, 1] },
    { name: "row", shape: [1, -1] },
    { name: "sums", shape: [-1, -1] },
    { name: "y", shape: [-1, -1] },
  ],
  inputs: [0, 1],
  outputs: [3],
  operators: [
    { op: Op.ADD, inputs: [0, 1], outputs: [2] },
    { op: Op.BATCH_MATMUL, inputs: [2, 2], outputs: [3], options: { tag: 101, fields: [] } },
  ],
});
