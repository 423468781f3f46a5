// Writes small TFLite files, valid or not, for tests of the API. Operators' values are tested in tests/peers.
import { Builder } from "flatbuffers";

const TYPES = ["float32", "float16", "int32", "uint8", "int64", "string", "bool", "int16", "complex64", "int8"];

export const Op = {
  ADD: 0,
  FULLY_CONNECTED: 9,
  MUL: 18,
  RELU: 19,
  RESHAPE: 22,
  CUSTOM: 32,
  GATHER: 36,
  STRIDED_SLICE: 45,
  NEG: 59,
};

/**
 * Writes a table. Each field is undefined, `{ byte }`, `{ int }`, a string, a typed array, `{ table }` with the fields
 * of another table, or an array that holds the fields of several.
 */
function writeTable(builder, fields) {
  const offsets = fields.map((field) => field !== undefined && writeOutOfLine(builder, field));
  builder.startObject(fields.length);
  fields.forEach((field, slot) => {
    if (offsets[slot]) builder.addFieldOffset(slot, offsets[slot], 0);
    else if (field?.byte !== undefined) builder.addFieldInt8(slot, field.byte, null);
    else if (field?.int !== undefined) builder.addFieldInt32(slot, field.int, null);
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

const bytesOf = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
const ints = (list) => Int32Array.from(list);

function tensorFields({ name, dtype = "float32", shape, data, scale, zeroPoint = 0 }, buffers) {
  const quantization = scale && [undefined, undefined, Float32Array.of(scale), BigInt64Array.of(BigInt(zeroPoint))];
  return [
    ints(shape.map(Math.abs)),
    { byte: typeof dtype === "number" ? dtype : TYPES.indexOf(dtype) },
    { int: data ? buffers.push([bytesOf(data)]) - 1 : 0 },
    name,
    quantization && { table: quantization },
    undefined,
    undefined,
    ints(shape),
  ];
}

function operatorFields({ op, inputs, outputs, options }, codes) {
  const code = typeof op === "string" ? Op.CUSTOM : op;
  const custom = typeof op === "string" ? op : undefined;
  const index = codes.push([{ byte: Math.min(code, 127) }, custom, undefined, { int: code }]) - 1;
  return [
    { int: index },
    ints(inputs),
    ints(outputs),
    options && { byte: options.tag },
    options && { table: options.fields },
  ];
}

/**
 * A file with these subgraphs, each `{ tensors, inputs, outputs, operators, signature? }`.
 * A tensor is `{ name, dtype, shape, data, scale, zeroPoint }`, where a size of -1 is free.
 * An operator is `{ op, inputs, outputs, options: { tag, fields } }`, where `op` is a code or a custom name.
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
  const builder = new Builder();
  const root = [{ int: 3 }, codes, tables, undefined, buffers, undefined, undefined, signatures];
  builder.finish(writeTable(builder, root), "TFL3");
  return builder.asUint8Array().slice();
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
