// Each gives a function that embeds some texts with MiniLM, and gives the first one's vector.
import { observeMemory } from "./observe.js";

export const memorySize = observeMemory();

/** Its time has the tokenizer's and the pooling's in it. */
export async function tensorlane({ threads, isInt8 }) {
  const { loadBert } = await import("tensorlane/bert");
  const bert = await loadBert("/model/", { backend: "wasm", threads, weights: isInt8 ? "int8" : "stored" });
  return async ({ texts }) => {
    const [vector] = await bert.embed(texts);
    if (bert.placement.threads !== threads) throw new Error(`It ran on ${bert.placement.threads} threads.`);
    return vector;
  };
}

/** It is handed the tokens, and pools only one text. */
export async function onnxruntime({ threads, isInt8 }) {
  const ort = await import("/node_modules/onnxruntime-web/dist/ort.wasm.min.mjs");
  ort.env.wasm.numThreads = threads;
  const session = await ort.InferenceSession.create(`/onnx/onnx/model${isInt8 ? "_quantized" : ""}.onnx`);
  return async ({ ids }) => {
    const tokens = BigInt64Array.from(ids.flat(), BigInt);
    const tensor = (data) => new ort.Tensor("int64", data, [ids.length, ids[0].length]);
    const { last_hidden_state: hidden } = await session.run({
      input_ids: tensor(tokens),
      attention_mask: tensor(new BigInt64Array(tokens.length).fill(1n)),
      token_type_ids: tensor(new BigInt64Array(tokens.length)),
    });
    const [, length, features] = hidden.dims;
    const sums = new Float32Array(features);
    for (let i = 0; i < length * features; i++) sums[i % features] += hidden.data[i];
    return sums;
  };
}
