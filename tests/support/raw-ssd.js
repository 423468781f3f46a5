// Takes the post-processing operator off a real SSD, by changing where its file's offsets point.
import { ByteBuffer } from "flatbuffers";
import { withFiles } from "./archive.js";
import { modelMetadata, writeRoot } from "./tflite.js";

/** The operator is the last one. Each method takes a table's position, and a field's slot in TFLite's schema. */
class ModelFile {
  constructor(bytes) {
    this.buffer = new ByteBuffer(Uint8Array.from(bytes));
    this.root = this.buffer.__indirect(0);
    this.graph = this.table(this.root, 2, 0);
    this.operator = this.table(this.graph, 3, this.buffer.__vector_len(this.field(this.graph, 3)) - 1);
  }

  field(table, slot) {
    return table + this.buffer.__offset(table, 4 + 2 * slot);
  }

  item(table, slot, index) {
    return this.buffer.__vector(this.field(table, slot)) + 4 * index;
  }

  table(table, slot, index) {
    return this.buffer.__indirect(this.item(table, slot, index));
  }

  /** The index of one of the operator's inputs: the offsets, the scores or the anchors. */
  operand(index) {
    return this.buffer.readInt32(this.item(this.operator, 1, index));
  }
}

/**
 * Gives the model with its offsets and scores as outputs, and with new metadata. The old archive goes, and `files` are
 * packed instead.
 */
export function withRawOutputs(bytes, { input, outputs, custom, files }) {
  const file = new ModelFile(bytes.subarray(0, bytes.lastIndexOf("PK\x03\x04")));
  const { buffer, root, graph } = file;
  [2, file.operand(0), file.operand(1)].forEach((number, place) =>
    buffer.writeInt32(file.item(graph, 2, place - 1), number),
  );

  const entries = Array.from({ length: buffer.__vector_len(file.field(root, 6)) }, (_, index) =>
    file.table(root, 6, index),
  );
  const entry = entries.find((each) => buffer.__string(file.field(each, 0)) === "TFLITE_METADATA");
  const pointer = file.field(file.table(root, 4, buffer.readInt32(file.field(entry, 1))), 0);
  const metadata = writeRoot(modelMetadata("Raw", input, outputs, custom), "M001");
  const start = 16 * Math.ceil(buffer.capacity() / 16 + 1);
  buffer.writeInt32(pointer, start - 4 - pointer);
  const whole = Buffer.concat([buffer.bytes(), Buffer.alloc(start - buffer.capacity()), metadata]);
  whole.writeInt32LE(metadata.length, start - 4);
  return withFiles(whole, Object.entries(files));
}

/** Gives each anchor of the operator as `[x, y, width, height]`. The file has them in uint8, with y first. */
export function anchorsIn(bytes) {
  const file = new ModelFile(bytes);
  const { buffer } = file;
  const tensor = file.table(file.graph, 0, file.operand(2));
  const quantization = buffer.__indirect(file.field(tensor, 4));
  const [scale, zeroPoint] = [
    buffer.readFloat32(file.item(quantization, 2, 0)),
    buffer.readInt32(file.item(quantization, 3, 0)),
  ];
  const data = file.table(file.root, 4, buffer.readInt32(file.field(tensor, 2)));
  return Array.from({ length: buffer.__vector_len(file.field(data, 0)) / 4 }, (_, row) =>
    [1, 0, 3, 2].map((place) => scale * (buffer.readUint8(file.item(data, 0, row) + place) - zeroPoint)),
  );
}
