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

const shortly = (input) => JSON.stringify(input).slice(0, 80);

/** Each kind of trial gives its errors, and the inputs for which anything exact differs. */
async function tryEncode(bert, { inputs, scraps }) {
  const all = [...inputs.map(({ input, ids }) => [input, ids]), ...scraps];
  const encodings = await bert.encode(all.map(([input]) => input));
  const errors = inputs.map((expected, index) => {
    const { data, shape } = encodings[index].hidden;
    return errorOf([...data.subarray(0, 2 * shape[1]), ...data.subarray(-shape[1])], floatsOf(expected.hidden));
  });
  const differs = ([, ids], index) =>
    encodings[index].ids.join() !== ids.join() ||
    (index < inputs.length && encodings[index].truncated !== inputs[index].truncated);
  return { errors, wrong: all.filter(differs).map(([input]) => input) };
}

async function trySequences(bert, { inputs }) {
  const cases = inputs.filter(({ head }) => head);
  const results = bert.head ? await bert.classify(cases.map(({ input }) => input)) : [];
  const errors = cases.flatMap(({ head }, index) =>
    ["logits", "scores"].filter((key) => head[key]).map((key) => errorOf(results[index][key], floatsOf(head[key]))),
  );
  const wrong = cases.filter(({ head }, index) => results[index].truncated !== head.cut);
  return { errors, wrong: wrong.map(({ input }) => input) };
}

async function tryTokens(bert, { tagged }) {
  const results = await bert.classify(tagged.map(({ input }) => input));
  const errors = results.map((tokens, index) => {
    const found = tokens.flatMap(({ logits }) => [...logits]);
    return errorOf(found, floatsOf(tagged[index].logits));
  });
  const differs = ({ tokens, indices }, place) =>
    results[place].map(({ index, token }) => [index, token]).join() !==
    indices.map((index, row) => [index, tokens[row]]).join();
  return { errors, wrong: tagged.filter(differs).map(({ input }) => input) };
}

async function tryTokenize(bert, { located }) {
  const results = await bert.tokenize(located.map(([text]) => text));
  const steps = (offsets) => offsets.flat().map((end, index, all) => end - (all[index - 1] ?? 0));
  const differs = ([, ids, expected], index) =>
    results[index].ids.join() !== ids.join() || steps(results[index].offsets).join() !== expected.join();
  return { wrong: located.filter(differs).map(([text]) => text) };
}

async function tryEntities(bert, { entities }) {
  const results = entities ? await bert.entities(entities.map(([text]) => text)) : [];
  const exact = (found) => JSON.stringify(found, ["label", "start", "end", "text"]);
  const scores = (found) => found.map(({ score }) => score);
  return {
    errors: results.map((found, index) => errorOf(scores(found), scores(entities[index][1]))),
    wrong: (entities ?? []).filter(([, found], index) => exact(found) !== exact(results[index])).map(([text]) => text),
  };
}

async function tryPrompt(bert, { prompted: [text, prompt, expected] }) {
  return errorOf((await bert.embed([text], { prompt }))[0], floatsOf(expected));
}

/** Gives the texts that were cut otherwise than in Python, and the worst of each kind of error. */
export async function tryEncoder(bert, answers) {
  const encoded = await tryEncode(bert, answers);
  const classified = await (answers.tagged ? tryTokens : trySequences)(bert, answers);
  const [located, named] = [await tryTokenize(bert, answers), await tryEntities(bert, answers)];
  const { embeddings } = answers;
  const truncated = [];
  const vectors = await bert.embed(
    embeddings.map(([text]) => text),
    { onTruncated: (index) => truncated.push(index) },
  );
  const unreported = embeddings.filter(([, , isCut], index) => isCut !== truncated.includes(index));
  const beside = (measure) => embeddings.map(([, expected], index) => measure(vectors[index], floatsOf(expected)));
  return {
    miscut: [
      ...[encoded, classified, located, named].flatMap(({ wrong }) => wrong),
      ...unreported.map(([text]) => text),
    ].map(shortly),
    hidden: Math.max(...encoded.errors),
    logits: Math.max(0, ...classified.errors, ...named.errors),
    embedding: Math.max(...beside(errorOf), await tryPrompt(bert, answers)),
    cosine: Math.min(...beside(cosine)),
  };
}

/** The text that tests/torch/runs.py describes. */
export const textOfRuns = (parts) => parts.map(([part, count]) => part.repeat(count)).join("");

/** Gives the long inputs of which other tokens are kept than in Python. */
export async function tryRuns(bert, { runs }) {
  const inputs = runs.map(({ texts }) => (texts.length > 1 ? texts.map(textOfRuns) : textOfRuns(texts[0])));
  const encodings = await bert.encode(inputs);
  return runs.filter(({ ids }, index) => encodings[index].ids.join() !== ids.join()).map(({ texts }) => texts);
}
