import { TensorlaneError } from "#tensorlane";
import type { Placement } from "../../types.js";
import { pacer } from "../../util/pacer.js";
import { callback, type Rules, signal } from "../../util/rules.js";
import { ASYNC_DISPOSE, at, describeValue } from "../../util/values.js";
import { badInput, badModel, checkOptions, unsupported } from "../shared/errors.js";
import type { Architecture } from "./architecture.js";
import { batchesOf } from "./batches.js";
import type { Embedder } from "./embedder.js";
import type { Network, States } from "./network.js";
import { classification, type Scoring } from "./scores.js";
import type { Tokenizer, Tokens } from "./tokens/tokenizer.js";
import { perform, type Work } from "./tokens/work.js";
import type { Bert, EmbedOptions, Encoding, TextInput, TextOptions, TokenClassification } from "./types.js";

export interface Parts {
  architecture: Architecture;
  /**
   * Each method has a tokenizer, since a folder's prompt, casing and length limit apply only to the method that it was
   * saved for.
   */
  tokenizers: Record<"embed" | "classify" | "encode", Tokenizer>;
  maxTokens: number;
  scoring: Scoring;
  /** Whether sentence-transformers would put this method's texts through a chat template. */
  chats: Record<"embed" | "classify", boolean>;
  network: Network;
  embedder: Embedder;
}

/** How one of the methods tokenizes its inputs, and what it makes of the hidden states. */
interface Task<Result> {
  caller: string;
  takesPairs: boolean;
  rules: Rules<TextOptions> | Rules<EmbedOptions>;
  /** Gives the tokens for each run of the model that an input needs. */
  tokenize: (input: TextInput) => Work<Tokens[]>;
  finish: (states: States, tokens: Tokens) => Result;
}

function copyInputs({ caller, takesPairs }: Task<unknown>, inputs: unknown): TextInput[] {
  const refuse = (problem: string) => badInput(`${caller}: ${problem}`);
  if (!Array.isArray(inputs)) throw refuse(`it takes an array of texts, not ${describeValue(inputs)}. Put one in [ ]`);
  return Array.from(inputs as unknown[], (input, index): TextInput => {
    if (typeof input === "string") return input;
    const [first, second, ...more] = takesPairs && Array.isArray(input) ? (input as unknown[]) : [];
    if (typeof first === "string" && typeof second === "string" && more.length === 0) return [first, second];
    throw refuse(
      `text ${index} must be a string${takesPairs ? " or a pair of them" : ""}, not ${describeValue(input)}`,
    );
  });
}

/** The public face of an encoder. It checks each call, and runs its texts in batches. */
export class LoadedBert implements Bert {
  readonly dimensions: number;
  readonly maxTokens: number;
  readonly head: Bert["head"];
  readonly labels: readonly string[];
  readonly #parts: Parts;
  readonly #calls = new Set<Promise<unknown>>();
  #disposal: Promise<void> | undefined;

  constructor(parts: Parts) {
    const { architecture, embedder } = parts;
    this.#parts = parts;
    this.dimensions = embedder.dimensions;
    this.maxTokens = parts.maxTokens;
    this.head = architecture.head;
    this.labels = Object.freeze(architecture.labels);
  }

  get placement(): Placement {
    return this.#parts.network.model.placement;
  }

  async embed(texts: readonly string[], options: EmbedOptions = {}): Promise<Float32Array[]> {
    this.#refuseChat("embed");
    const task = this.#task("embed", ({ hidden }) => this.#parts.embedder.finish(hidden));
    const rules = { signal, onTruncated: callback, onProgress: callback };
    return (await this.#accept(texts, options, { ...task, takesPairs: false, rules })).flat();
  }

  async classify<Result>(inputs: readonly TextInput[], options: TextOptions = {}): Promise<Result[]> {
    if (!this.head) {
      const wanted = "ForSequenceClassification or ForTokenClassification";
      throw badModel(`classify: the model has no head. Its architecture must end in ${wanted}`);
    }
    const { tokenizers, scoring } = this.#parts;
    if (this.head === "sequence") {
      this.#refuseChat("classify");
      const finish = ({ logits }: States, { truncated }: Tokens) =>
        classification(logits, this.labels, scoring, truncated);
      return (await this.#accept(inputs, options, this.#task("classify", finish))).flat() as Result[];
    }
    const windows = await this.#accept(inputs, options, {
      ...this.#task("classify", ({ logits }, tokens) => this.#labelTokens(logits, tokens)),
      tokenize: (input) => tokenizers.classify.slide(input),
    });
    // The first window also labels the shorter text of a pair, which may come last, so the results need sorting.
    return windows.map((each) => each.flat().sort((a, b) => a.index - b.index)) as Result[];
  }

  async encode(inputs: readonly TextInput[], options: TextOptions = {}): Promise<Encoding[]> {
    const { architecture, tokenizers } = this.#parts;
    const finish = ({ hidden }: States, { ids, truncated }: Tokens): Encoding => ({
      tokens: Array.from(ids, (id) => tokenizers.encode.spell(id)),
      ids,
      hidden: { dtype: "float32", data: hidden.slice(), shape: [ids.length, architecture.features] },
      truncated,
    });
    return (await this.#accept(inputs, options, this.#task("encode", finish))).flat();
  }

  dispose(): Promise<void> {
    const { network, embedder } = this.#parts;
    return (this.#disposal ??= Promise.allSettled(this.#calls).then(async () => {
      await Promise.all([network.model.dispose(), embedder.dispose()]);
    }));
  }

  [ASYNC_DISPOSE](): Promise<void> {
    return this.dispose();
  }

  #refuseChat(caller: keyof Parts["chats"]): void {
    if (this.#parts.chats[caller]) throw unsupported(`${caller}: the tokenizer's chat_template is not supported`);
  }

  #task<Result>(caller: keyof Parts["tokenizers"], finish: Task<Result>["finish"]): Task<Result> {
    const tokenizer = this.#parts.tokenizers[caller];
    function* tokenize(input: TextInput): Work<Tokens[]> {
      return [yield* tokenizer.truncate(input)];
    }
    return { caller, takesPairs: true, rules: { signal }, tokenize, finish };
  }

  #labelTokens(logits: Float32Array, { ids, places }: Tokens): TokenClassification[] {
    const { tokenizers, scoring } = this.#parts;
    const count = this.labels.length;
    return Array.from(places).flatMap((index, row) => {
      if (index < 0) return [];
      const label = classification(logits.subarray(row * count, (row + 1) * count), this.labels, scoring, false);
      return { token: tokenizers.classify.spell(at(ids, row)), index, ...label };
    });
  }

  async #accept<Result>(inputs: unknown, options: EmbedOptions, task: Task<Result>): Promise<Result[][]> {
    if (this.#disposal) throw new TensorlaneError("disposed", `${task.caller}: the model has been disposed of`);
    checkOptions(task.caller, options, task.rules);
    const call = this.#perform(copyInputs(task, inputs), task, options);
    this.#calls.add(call);
    return call.finally(() => this.#calls.delete(call));
  }

  /** Gives the results of each input's runs. */
  async #perform<Result>(inputs: TextInput[], task: Task<Result>, options: EmbedOptions): Promise<Result[][]> {
    const { signal, onTruncated, onProgress } = options;
    const pace = pacer(signal);
    const results = inputs.map((): Result[] => []);
    const texts: (Tokens & { index: number; run: number })[] = [];
    for (const [index, input] of inputs.entries()) {
      const runs = await perform(task.tokenize(input), pace);
      runs.forEach((tokens, run) => texts.push({ ...tokens, index, run }));
      if (runs[0]?.truncated) onTruncated?.(index);
    }
    const mayUseDevice = () =>
      !["wasm", "reference"].includes(this.placement.backend) ||
      this.placement.reasons.some(({ code }) => code.endsWith("-deferred"));
    let done = 0;
    for (const batch of batchesOf(texts, mayUseDevice)) {
      await pace();
      const states = await this.#parts.network.run(batch, signal);
      batch.texts.forEach((text, row) => (at(results, text.index)[text.run] = task.finish(at(states, row), text)));
      done += batch.texts.length;
      onProgress?.({ done, total: texts.length });
    }
    signal?.throwIfAborted();
    return results;
  }
}
