// Reads the outline of a TOSA file, for tests of the API. What a file computes is tested in tests/tosa.
import { ByteBuffer } from "flatbuffers";

/** The numbers are those of Arm's schema. */
const TYPES = { 1: "bool", 3: "int8", 4: "int16", 5: "int32", 7: "float32" };
const OPERATORS = { 3: "CONV2D", 15: "ADD", 31: "TABLE", 41: "NEGATE", 66: "RESCALE", 68: "IDENTITY" };
const CONSTANTS = [67, 75];

export function readTosa(bytes) {
  const file = new ByteBuffer(bytes);
  const has = (table, slot) => file.__offset(table, 4 + 2 * slot);
  const field = (table, slot) => table + has(table, slot);
  const items = (table, slot, size = 4) => {
    const vector = field(table, slot);
    return Array.from({ length: file.__vector_len(vector) }, (_, index) => file.__vector(vector) + size * index);
  };
  const tables = (table, slot) => items(table, slot).map((item) => file.__indirect(item));
  const names = (table, slot) => items(table, slot).map((item) => file.__string(item));

  const graph = file.__indirect(0);
  const version = file.__indirect(field(graph, 0));
  const [block] = tables(tables(graph, 1)[0], 1);
  const tensors = new Map(tables(block, 2).map((tensor) => [file.__string(field(tensor, 0)), tensor]));
  const port = (name) => ({
    name,
    dtype: TYPES[file.readUint32(field(tensors.get(name), 2))],
    shape: items(tensors.get(name), 1).map((item) => file.readInt32(item)),
  });
  const operators = tables(block, 1).filter((operator) => !CONSTANTS.includes(file.readUint32(field(operator, 0))));
  return {
    identifier: file.getBufferIdentifier(),
    version: [0, 1, 2].map((slot) => file.readInt32(field(version, slot))),
    isDraft: !has(version, 3) || file.readUint8(field(version, 3)) !== 0,
    inputs: names(block, 3).map(port),
    outputs: names(block, 4).map(port),
    operators: operators.map((operator) => file.readUint32(field(operator, 0))).map((code) => OPERATORS[code] ?? code),
    /** The bytes of a constant, by its position among the operands of an operator. */
    operand: (operator, index) =>
      items(tensors.get(names(operators[operator], 3)[index]), 3, 1).map((item) => file.readInt8(item)),
  };
}
