// Models that need much memory.
import { Op, writeModel } from "../tflite.js";

/** An untrained U-Net for float32[1,any,any,3] that ends in a softmax over 2 classes. A pixel takes 128 bytes of arena. */
export const UNET = new URL("../../fixtures/unet.tflite", import.meta.url);

/** Where the data of a model starts, if it follows the flatbuffer. */
export const DATA_OFFSET = 2 ** 16;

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
