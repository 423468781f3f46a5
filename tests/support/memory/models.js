// Models that need much memory.
import { node, writeOnnx } from "../onnx.js";
import { Op, writeModel } from "../tflite.js";

/** An untrained U-Net for float32[1,any,any,3] that ends in a softmax over 2 classes. A pixel takes 128 bytes of arena. */
export const UNET = new URL("../../fixtures/unet.tflite", import.meta.url);

/** Where the data of a model starts, if it follows the flatbuffer. */
const DATA_OFFSET = 2 ** 17;

/** A model that looks up one of `size` bytes, which are all zeros. */
export function tableModel(size) {
  const file = new Uint8Array(DATA_OFFSET + size);
  const tensors = [
    { name: "table", dtype: "uint8", shape: [size], range: [DATA_OFFSET, size] },
    { name: "index", dtype: "int32", shape: [1] },
    { name: "y", dtype: "uint8", shape: [1] },
  ];
  const operators = [{ op: Op.GATHER, inputs: [0, 1], outputs: [2] }];
  file.set(writeModel({ tensors, inputs: [1], outputs: [2], operators }));
  return file;
}

/**
 * Gives the chunks of a model of dense layers, each with 4 MiB of float weights. Every weight is 2⁻¹⁰, so an input of ones
 * gives ones.
 */
export function denseModel(layers) {
  const [width, layerBytes] = [1024, 2 ** 22];
  const vectors = Array.from({ length: layers + 1 }, (_, i) => ({
    name: i < layers ? `x${i}` : "y",
    shape: [1, width],
  }));
  const weights = Array.from({ length: layers }, (_, i) => ({
    shape: [width, width],
    range: [DATA_OFFSET + i * layerBytes, layerBytes],
  }));
  const operators = weights.map((_, i) => ({ op: Op.FULLY_CONNECTED, inputs: [i, layers + 1 + i], outputs: [i + 1] }));
  const head = new Uint8Array(DATA_OFFSET);
  head.set(writeModel({ tensors: [...vectors, ...weights], inputs: [0], outputs: [layers], operators }));
  return [head, ...Array(layers).fill(new Uint8Array(new Float32Array(width * width).fill(1 / width).buffer))];
}

/** A model that numbers the elements of a batch of rows. Its result follows from shapes alone, so it is folded. */
export function countingModel(width) {
  return writeOnnx({
    nodes: [node("Size", "x", "n"), node("Range", ["zero", "n", "one"], "y")],
    initializers: ["zero", "one"].map((name, i) => ({ name, shape: [], data: BigInt64Array.of(BigInt(i)) })),
    inputs: [{ name: "x", shape: ["batch", width] }],
    outputs: [{ name: "y", dtype: "int64" }],
  });
}
