// Holds layers and encoders to what tests/torch/generate.py wrote. It runs in Node and in a page.
import { buildModel, layers, loadSafetensors, masks } from "tensorlane/graph";
import { decodeBytes } from "./cases.js";

export const floatsOf = (base64) => new Float32Array(decodeBytes(base64).buffer);

/** The largest difference, over the largest expected size if that is more than 1. */
export function errorOf(actual, expected) {
  if (actual.length !== expected.length) return Infinity;
  const most = (values) => values.reduce((peak, value) => Math.max(peak, Math.abs(value)), 0);
  return most(expected.map((value, index) => value - actual[index])) / Math.max(most(expected), 1);
}

export function cosine(a, b) {
  const dot = (x, y) => x.reduce((sum, value, index) => sum + value * y[index], 0);
  return dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
}

export async function tryLayer({ layer, options, masks: wanted, file }, buildOptions) {
  const tensors = await loadSafetensors(decodeBytes(file));
  const inputs = {};
  const model = await buildModel((builder) => {
    const input = (name) => {
      const { dtype, shape } = (inputs[name] = tensors[name]);
      return builder.input(name, { dataType: dtype, shape });
    };
    if (layer === "rotary") return layers.rotary(builder, input("x"), options);
    const parts = wanted.map(([kind, ...args]) =>
      masks[kind](builder, ...args.map((x) => (x === kind ? input(x) : x))),
    );
    const mask = parts.length > 0 && { mask: masks.combine(builder, ...parts) };
    return layers[layer](builder, input("x"), tensors, { ...options, ...mask, prefix: "module" });
  }, buildOptions);
  try {
    const { output } = await model.run(inputs);
    const error =
      output.shape.join() === tensors.expected.shape.join() ? errorOf(output.data, tensors.expected.data) : Infinity;
    return { error, backend: model.placement.backend };
  } finally {
    await model.dispose();
  }
}

/** Gives the texts that were cut otherwise than in Python, and the worst of each kind of error. */
export async function tryEncoder(bert, { inputs, embeddings, scraps }) {
  const all = [...inputs.map(({ input, ids }) => [input, ids]), ...scraps];
  const encodings = await bert.encode(all.map(([input]) => input));
  const miscut = all.filter(([, ids], index) => encodings[index].ids.join() !== ids.join()).map(([input]) => input);
  const hidden = inputs.map((expected, index) => {
    const { data, shape } = encodings[index].hidden;
    return errorOf([...data.subarray(0, 2 * shape[1]), ...data.subarray(-shape[1])], floatsOf(expected.hidden));
  });

  const results = bert.head ? await bert.classify(inputs.map(({ input }) => input)) : [];
  const logits = results.map((result, index) => {
    const expected = floatsOf(inputs[index].logits);
    const count = bert.labels.length;
    const errorAt = ({ logits, index = 0 }) => errorOf(logits, expected.subarray(index * count, (index + 1) * count));
    return Math.max(0, ...[result].flat().map(errorAt));
  });

  const vectors = await bert.embed(embeddings.map(([text]) => text));
  const beside = (measure) => embeddings.map(([, expected], index) => measure(vectors[index], floatsOf(expected)));
  return {
    miscut: miscut.map((input) => JSON.stringify(input).slice(0, 80)),
    hidden: Math.max(...hidden),
    logits: Math.max(0, ...logits),
    embedding: Math.max(...beside(errorOf)),
    cosine: Math.min(...beside(cosine)),
  };
}
