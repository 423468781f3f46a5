import { type Bert, loadBert } from "#bert";
import { typeText } from "../../../tensor/dtypes.js";
import { linesOf } from "../../../util/text.js";
import { flag, text } from "../arguments.js";
import type { Command } from "../command.js";
import { badUsage } from "../failure.js";
import { readInputFile, textOf } from "../files.js";
import { MODEL_OPTIONS, WITH_PROGRESS } from "../model.js";
import { saveArray } from "../outputs/save.js";
import { progress, warn } from "../terminal.js";
import { numberText, shown } from "../text.js";

const MOST_NAMED = 10;

const OPTIONS = {
  file: text("FILE", 'Read the texts from there, one on each line. "-" is the standard input'),
  save: text("FILE", "Write the embeddings there as one .npy matrix"),
  int8: flag("Round the weights to int8, which is faster and less exact"),
  backend: MODEL_OPTIONS.backend,
  threads: MODEL_OPTIONS.threads,
};

/** Gives the embeddings, and the indices of the texts that were truncated. */
async function embedAll(bert: Bert, texts: readonly string[]) {
  const truncated: number[] = [];
  progress("Embedding", `0 of ${texts.length}`);
  const embeddings = await bert.embed(texts, {
    onTruncated: (index) => truncated.push(index),
    onProgress({ done, total }) {
      progress("Embedding", `${done} of ${total}`);
    },
  });
  for (const { message } of bert.placement.reasons) warn(message);
  return { embeddings, truncated };
}

/** The warning numbers the texts from 1, as people do. */
function warnOfCuts(indices: readonly number[], noun: string, maxTokens: number): void {
  if (indices.length === 0) return;
  const named = indices.slice(0, MOST_NAMED).map((index) => index + 1);
  const rest = indices.length > MOST_NAMED ? ` and ${indices.length - MOST_NAMED} more` : "";
  const subject = indices.length > 1 ? `${noun}s ${named.join(", ")}${rest} were` : `${noun} ${named.join()} was`;
  warn(`${subject} cut to the model's limit of ${maxTokens} tokens`);
}

export const embed: Command<typeof OPTIONS> = {
  summary: "Print the embedding of each text, with a BERT-like model from Hugging Face",
  operands: "<folder> [text...]",
  details:
    "The folder is a path, a URL, or a model's org/name on Hugging Face. Each line of the output has one text's numbers.",
  options: OPTIONS,
  async run([folder, ...given], { file, save, int8, backend = "wasm", threads }) {
    if (!folder) throw badUsage("The model is missing: give the path or URL of its folder");
    if (given.length > 0 === (file !== undefined)) throw badUsage("Give either some texts or --file");
    // An empty line is a text too, so that the rows of the result match the lines of the file.
    const texts = file === undefined ? given : linesOf(textOf(await readInputFile(file)));
    const bert = await loadBert(folder, { backend, threads, weights: int8 ? "int8" : "stored", ...WITH_PROGRESS });
    const { embeddings, truncated } = await embedAll(bert, texts).finally(() => bert.dispose());
    warnOfCuts(truncated, file === undefined ? "Text" : "Line", bert.maxTokens);
    const shape = [texts.length, bert.dimensions];
    const summary = { shape, maxTokens: bert.maxTokens, truncated };
    if (save === undefined) {
      const lines = embeddings.map((vector) => Array.from(vector, (value) => numberText(value, 9)).join(" "));
      return { json: { ...summary, embeddings }, lines };
    }
    const data = new Float32Array(texts.length * bert.dimensions);
    embeddings.forEach((vector, row) => {
      data.set(vector, row * bert.dimensions);
    });
    await saveArray(save, { dtype: "float32", data, shape });
    return { json: { ...summary, file: save }, lines: [shown(`${typeText({ dtype: "float32", shape })}  -> ${save}`)] };
  },
};
