import { type Bert, loadBert } from "#bert";
import { typeText } from "../../dtypes.js";
import { linesOf } from "../../text.js";
import { flag, text } from "../arguments.js";
import type { Command } from "../command.js";
import { badUsage } from "../failure.js";
import { readInputFile, textOf } from "../files.js";
import { MODEL_OPTIONS, WITH_PROGRESS } from "../model.js";
import { saveArray } from "../outputs/save.js";
import { progress, warn } from "../terminal.js";
import { numberText, shown } from "../text.js";

/** Enough to sort into good batches, and few enough for progress to move. */
const TEXTS_PER_CALL = 128;

const OPTIONS = {
  file: text("FILE", 'Read the texts from there, one on each line. "-" is the standard input'),
  save: text("FILE", "Write the embeddings there as one .npy matrix"),
  int8: flag("Round the weights to int8, which is faster and less exact"),
  backend: MODEL_OPTIONS.backend,
  threads: MODEL_OPTIONS.threads,
};

async function embedAll(bert: Bert, texts: readonly string[]): Promise<Float32Array[]> {
  const vectors: Float32Array[] = [];
  while (vectors.length < texts.length) {
    progress("Embedding", `${vectors.length} of ${texts.length}`);
    vectors.push(...(await bert.embed(texts.slice(vectors.length, vectors.length + TEXTS_PER_CALL))));
  }
  for (const { message } of bert.placement.reasons) warn(message);
  return vectors;
}

export const embed: Command<typeof OPTIONS> = {
  summary: "Print the embedding of each text, with a BERT-like model from Hugging Face",
  operands: "<folder> [text...]",
  details: "The folder is a path, or the URL of a model on a hub. Each line of the output has one text's numbers.",
  options: OPTIONS,
  async run([folder, ...given], { file, save, int8, backend = "wasm", threads }) {
    if (!folder) throw badUsage("The model is missing: give the path or URL of its folder");
    if (given.length > 0 === (file !== undefined)) throw badUsage("Give either some texts or --file");
    // An empty line is a text too, so that each row of the result is that of the line with its number.
    const texts = file === undefined ? given : linesOf(textOf(await readInputFile(file)));
    const bert = await loadBert(folder, { backend, threads, weights: int8 ? "int8" : "stored", ...WITH_PROGRESS });
    const embeddings = await embedAll(bert, texts).finally(() => bert.dispose());
    const shape = [texts.length, bert.dimensions];
    if (save === undefined) {
      const lines = embeddings.map((vector) => Array.from(vector, (value) => numberText(value, 9)).join(" "));
      return { json: { shape, embeddings }, lines };
    }
    const data = new Float32Array(texts.length * bert.dimensions);
    embeddings.forEach((vector, row) => {
      data.set(vector, row * bert.dimensions);
    });
    await saveArray(save, { dtype: "float32", data, shape });
    return { json: { shape, file: save }, lines: [shown(`${typeText({ dtype: "float32", shape })}  -> ${save}`)] };
  },
};
