// The public types of "tensorlane/bert". docs/text.md is their manual.
/// <reference lib="esnext.disposable" preserve="true" />

import type { LoadOptions, Placement, Tensor } from "../../types.js";

export interface BertOptions extends LoadOptions {
  /** `"int8"` rounds the encoder's matrices, which is smaller and faster, and less exact. The list may grow. */
  weights?: "stored" | "int8" | undefined;
}

export interface TextOptions {
  /** Makes the call reject with the signal's reason. It is heeded between batches, and while a text is tokenized. */
  signal?: AbortSignal | undefined;
}

export interface EmbedOptions extends TextOptions {
  /** Is called with the index of each text that is too long, and of which the embedding leaves some out. */
  onTruncated?: ((index: number) => void) | undefined;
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
  /** Whether the input was too long, so that some of it was left out. A token head leaves nothing out. */
  truncated: boolean;
}

export interface TokenClassification extends Classification {
  /** As the vocabulary spells it. */
  token: string;
  /** Its place among the tokens that `encode` would give if it left none out. */
  index: number;
}

export interface Encoding {
  /** With those that the tokenizer adds, such as `[CLS]`. */
  tokens: string[];
  ids: Int32Array;
  /** Of the last layer: `[tokens, features]`. */
  hidden: Tensor<"float32">;
  /** Whether the input was too long, so that some of it was left out. */
  truncated: boolean;
}

export interface Bert extends AsyncDisposable {
  /** The length of an embedding. */
  readonly dimensions: number;
  /** The most tokens that the model reads at once, with its prompt and those that the tokenizer adds. */
  readonly maxTokens: number;
  /** What `classify` gives a label to, if the model has a head for that. The list may grow. */
  readonly head: "sequence" | "token" | undefined;
  readonly labels: readonly string[];
  /** Where the last batch ran. */
  readonly placement: Placement;
  /** One vector for each text, as sentence-transformers computes it. */
  embed(texts: readonly string[], options?: EmbedOptions): Promise<Float32Array[]>;
  /** One result for each input. That of a token head is a `TokenClassification[]`. */
  classify<Result = Classification>(inputs: readonly TextInput[], options?: TextOptions): Promise<Result[]>;
  encode(inputs: readonly TextInput[], options?: TextOptions): Promise<Encoding[]>;
  /** Frees the model, once the calls that it has accepted are done. */
  dispose(): Promise<void>;
}
