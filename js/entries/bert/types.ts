// The public types of "tensorlane/bert". docs/text.md is their manual.
/// <reference lib="esnext.disposable" preserve="true" />

import type { BuildOptions, Placement, SourceOptions, Tensor } from "../../types.js";

export interface BertOptions extends BuildOptions, SourceOptions {
  /** `"int8"` quantizes the encoder's matrices, which is smaller and faster, and less exact. The list may grow. */
  weights?: "stored" | "int8" | undefined;
}

export interface TextOptions {
  /** Makes the call reject with the signal's reason. It is checked between batches, and while a text is tokenized. */
  signal?: AbortSignal | undefined;
}

export interface EmbedOptions extends TextOptions {
  /** Goes before each text, in place of the folder's default prompt. */
  prompt?: string | undefined;
  /** A callback that gets the index of each text that is too long, and so is truncated. */
  onTruncated?: ((index: number) => void) | undefined;
  /** A callback that gets the number of texts embedded so far, after each batch. The longest texts go first. */
  onProgress?: ((progress: { done: number; total: number }) => void) | undefined;
}

/** A text, or two that the model reads together, such as a query and a passage. */
export type TextInput = string | readonly [string, string];

export interface Classification {
  /** The label with the highest score, and that score. */
  label: string;
  score: number;
  /** These two follow the order of `labels`. */
  scores: Float32Array;
  logits: Float32Array;
  /** Whether the input was too long, and so was truncated. A token classifier truncates nothing. */
  truncated: boolean;
}

export interface TokenClassification extends Classification {
  /** The token, as the vocabulary spells it. */
  token: string;
  /** The token's index among the tokens that `encode` would give if it did not truncate. */
  index: number;
}

export interface Encoding {
  /** The tokens, including the special ones that the tokenizer adds, such as `[CLS]`. */
  tokens: string[];
  ids: Int32Array;
  /** The last layer's hidden states, with the shape `[tokens, features]`. */
  hidden: Tensor<"float32">;
  /** Whether the input was too long, and so was truncated. */
  truncated: boolean;
}

export interface Tokenization {
  /** The tokens, including the special ones that the tokenizer adds, such as `[CLS]`. */
  tokens: string[];
  ids: Int32Array;
  /** The part of the text that each token stands for, as arguments for `slice`. A token that the tokenizer adds has `[0, 0]`. */
  offsets: [start: number, end: number][];
}

export interface Entity {
  /** The entity's type, such as `"PER"` for the labels `B-PER` and `I-PER`. */
  label: string;
  /** The mean of its words' scores. */
  score: number;
  /** `text` is the input's `slice(start, end)`. */
  start: number;
  end: number;
  text: string;
}

export interface Bert extends AsyncDisposable {
  /** The length of an embedding. */
  readonly dimensions: number;
  /** The most tokens that the model reads at once, counting its prompt and the special tokens. */
  readonly maxTokens: number;
  /** What `classify` gives a label to, if the model has a head for that. The list may grow. */
  readonly head: "sequence" | "token" | undefined;
  readonly labels: readonly string[];
  /** Where the last batch ran. */
  readonly placement: Placement;
  /** Gives one vector for each text, as sentence-transformers computes it. */
  embed(texts: readonly string[], options?: EmbedOptions): Promise<Float32Array[]>;
  /** Gives one result for each input. For a token classifier, each result is a `TokenClassification[]`. */
  classify<Result = Classification>(inputs: readonly TextInput[], options?: TextOptions): Promise<Result[]>;
  encode(inputs: readonly TextInput[], options?: TextOptions): Promise<Encoding[]>;
  /** Gives all the tokens of each text, however long it is. The network does not run. */
  tokenize(texts: readonly string[], options?: TextOptions): Promise<Tokenization[]>;
  /** Gives the entities that a token classifier finds in each text, however long it is. They are whole words. */
  entities(texts: readonly string[], options?: TextOptions): Promise<Entity[][]>;
  /** Frees the model, once the calls that it has accepted are done. */
  dispose(): Promise<void>;
}
