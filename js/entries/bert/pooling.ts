// The pooling modes of sentence-transformers, which make one vector of a text's hidden states.
import { choose, type Settings } from "./settings.js";

/** Pools one feature, given its value for each token. */
type Mode = (column: Float32Array) => number;

function sum(column: Float32Array, isWeighted = false): number {
  let total = 0;
  for (let i = 0; i < column.length; i++) total += (column[i] ?? 0) * (isWeighted ? i + 1 : 1);
  return total;
}

/** Each mode's name, its older setting, and its arithmetic, in the order in which their results are concatenated. */
const MODES: readonly (readonly [string, string, Mode])[] = [
  ["cls", "cls_token", (column) => column[0] ?? 0],
  ["max", "max_tokens", (column) => Math.max(...column)],
  ["mean", "mean_tokens", (column) => sum(column) / column.length],
  ["mean_sqrt_len_tokens", "mean_sqrt_len_tokens", (column) => sum(column) / Math.sqrt(column.length)],
  ["weightedmean", "weightedmean_tokens", (column) => (2 * sum(column, true)) / (column.length * (column.length + 1))],
  ["lasttoken", "lasttoken", (column) => column.at(-1) ?? 0],
];

export class Pooling {
  readonly dimensions: number;
  readonly #modes: Mode[];
  readonly #features: number;

  constructor(config: Settings, features: number) {
    const flags = MODES.map(([, flag]) => `pooling_mode_${flag}`);
    config.allowOnly("pooling_mode", ...flags, "include_prompt", "embedding_dimension", "word_embedding_dimension");
    const flagged = MODES.filter(([, flag]) => config.flag(`pooling_mode_${flag}`, false)).map(([name]) => name);
    const byName = new Map(MODES.map(([name, , mode]) => [name, mode]));
    const names = config.strings("pooling_mode", flagged.length > 0 ? flagged : ["mean"]);
    this.#modes = (names.length > 0 ? names : [""]).map((name) => choose(byName, name, "pooling", config));
    this.#features = features;
    this.dimensions = this.#modes.length * features;
  }

  pool(hidden: Float32Array): Float32Array {
    const features = this.#features;
    const pooled = new Float32Array(this.dimensions);
    const column = new Float32Array(hidden.length / features);
    for (let feature = 0; feature < features && column.length > 0; feature++) {
      for (let token = 0; token < column.length; token++) column[token] = hidden[token * features + feature] ?? 0;
      this.#modes.forEach((mode, index) => (pooled[index * features + feature] = mode(column)));
    }
    return pooled;
  }
}
