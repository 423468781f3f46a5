// Runs an ONNX text encoder with onnxruntime-web, in a page of the test server.

import * as ort from "/node_modules/onnxruntime-web/dist/ort.all.min.mjs";

/** @returns a function that gives the hidden states of some made-up tokens. */
export async function openEncoder(url, provider, { batch, length, threads }) {
  ort.env.wasm.numThreads = threads;
  const session = await ort.InferenceSession.create(url, {
    executionProviders: [provider],
    freeDimensionOverrides: { batch_size: batch, sequence_length: length },
  });
  const tensor = (valueAt) =>
    new ort.Tensor(
      "int64",
      BigInt64Array.from({ length: batch * length }, (_, index) => BigInt(valueAt(index))),
      [batch, length],
    );
  const feeds = {
    input_ids: tensor((index) => 1000 + ((index * 7919) % 20000)),
    attention_mask: tensor((index) => index % length < length - 3),
    token_type_ids: tensor(() => 0),
  };
  return async () => (await session.run(feeds)).last_hidden_state.data;
}
