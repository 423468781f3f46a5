// The pooling modes of sentence-transformers, which make one vector of a text's hidden states.
import { choose, type Settings } from "./settings.js";

/** Pools one feature, given its value for each token. The first `skipped` tokens are a prompt that is left out. */
type Mode = (column: Float32Array, skipped: number) => number;

/** A weighted sum weighs each token by its position, which counts the prompt too. */
function sum(column: Float32Array, skipped: number, isWeighted = false): number {
  let total = 0;
  for (let i = skipped; i < column.length; i++) total += (column[i] ?? 0) * (isWeighted ? i + 1 : 1);
  return total;
}

const count = ({ length }: Float32Array, skipped: number) => Math.max(length - skipped, 1);
const weight = ({ length }: Float32Array, skipped: number) =>
  Math.max(((length - skipped) * (length + skipped + 1)) / 2, 1);

/** Each mode's name, its older setting, and its arithmetic, in the order in which their results are concatenated. */
const MODES: readonly (readonly [string, string, Mode])[] = [
  ["cls", "cls_token", (column, skipped) => column[skipped] ?? column[0] ?? 0],
  ["max", "max_tokens", (column, skipped) => Math.max(...column.subarray(skipped))],
  ["mean", "mean_tokens", (column, skipped) => sum(column, skipped) / count(column, skipped)],
  [
    "mean_sqrt_len_tokens",
    "mean_sqrt_len_tokens",
    (column, skipped) => sum(column, skipped) / Math.sqrt(count(column, skipped)),
  ],
  ["weightedmean", "weightedmean_tokens", (column, skipped) => sum(column, skipped, true) / weight(column, skipped)],
  ["lasttoken", "lasttoken", (column, skipped) => column.subarray(skipped).at(-1) ?? 0],
];

export class Pooling {
  readonly dimensions: number;
  readonly #modes: Mode[];
  readonly #features: number;
  readonly #includesPrompt: boolean;

  constructor(config: Settings, features: number) {
    const flags = MODES.map(([, flag]) => `pooling_mode_${flag}`);
    config.allowOnly("pooling_mode", ...flags, "include_prompt", "embedding_dimension", "word_embedding_dimension");
    const flagged = MODES.filter(([, flag]) => config.flag(`pooling_mode_${flag}`, false)).map(([name]) => name);
    const byName = new Map(MODES.map(([name, , mode]) => [name, mode]));
    const names = config.strings("pooling_mode", flagged.length > 0 ? flagged : ["mean"]);
    this.#modes = (names.length > 0 ? names : [""]).map((name) => choose(byName, name, "pooling", config));
    this.#features = features;
    this.#includesPrompt = config.flag("include_prompt", true);
    this.dimensions = this.#modes.length * features;
  }

  pool(hidden: Float32Array, promptTokens: number): Float32Array {
    const skipped = this.#includesPrompt ? 0 : promptTokens;
    const features = this.#features;
    const pooled = new Float32Array(this.dimensions);
    const column = new Float32Array(hidden.length / features);
    for (let feature = 0; feature < features && column.length > 0; feature++) {
      for (let token = 0; token < column.length; token++) column[token] = hidden[token * features + feature] ?? 0;
      this.#modes.forEach((mode, index) => (pooled[index * features + feature] = mode(column, skipped)));
    }
    return pooled;
  }
}
