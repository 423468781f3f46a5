import { TensorlaneError } from "#tensorlane";
import { signal } from "../rules.js";
import { badInput, badModel, checkOptions } from "../sibling-errors.js";
import type { Placement } from "../types.js";
import { ASYNC_DISPOSE, at, describeValue } from "../values.js";
import type { Architecture } from "./architecture.js";
import { batchesOf } from "./batches.js";
import type { Embedder } from "./embedder.js";
import type { Network, States } from "./network.js";
import { pacer } from "../pacer.js";
import { classification } from "./scores.js";
import type { Tokenizer, Tokens } from "./tokens/tokenizer.js";
import type { Bert, Encoding, TextInput, TextOptions, TokenClassification } from "./types.js";

export interface Parts {
  architecture: Architecture;
  tokenizer: Tokenizer;
  network: Network;
  embedder: Embedder;
}

/** How one kind of call gets its tokens, and what it makes of their states. */
interface Task<Result> {
  caller: string;
  takesPairs: boolean;
  tokenize: (input: TextInput) => Tokens;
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

/** The public face of an encoder: it checks each call, and takes its texts through in batches. */
export class LoadedBert implements Bert {
  readonly dimensions: number;
  readonly head: Bert["head"];
  readonly labels: readonly string[];
  readonly #parts: Parts;
  readonly #calls = new Set<Promise<unknown>>();
  #disposal: Promise<void> | undefined;

  constructor(parts: Parts) {
    const { architecture, embedder } = parts;
    this.#parts = parts;
    this.dimensions = embedder.dimensions;
    this.head = architecture.head;
    this.labels = Object.freeze(architecture.labels);
  }

  get placement(): Placement {
    return this.#parts.network.model.placement;
  }

  embed(texts: readonly string[], options: TextOptions = {}): Promise<Float32Array[]> {
    const { architecture, tokenizer, embedder } = this.#parts;
    const most = Math.min(embedder.mostTokens ?? tokenizer.mostTokens, architecture.mostTokens);
    return this.#accept(texts, options, {
      caller: "embed",
      takesPairs: false,
      tokenize: (text) => tokenizer.encode(embedder.prepare(text as string), most),
      finish: ({ hidden }) => embedder.finish(hidden),
    });
  }

  async classify<Result>(inputs: readonly TextInput[], options: TextOptions = {}): Promise<Result[]> {
    if (!this.head) {
      const wanted = "ForSequenceClassification or ForTokenClassification";
      throw badModel(`classify: the model has no head. Its architecture must end in ${wanted}`);
    }
    const finish = ({ logits }: States, tokens: Tokens) =>
      this.head === "token" ? this.#labelTokens(logits, tokens) : classification(logits, this.#parts.architecture);
    return this.#accept(inputs, options, this.#task("classify", finish)) as Promise<Result[]>;
  }

  encode(inputs: readonly TextInput[], options: TextOptions = {}): Promise<Encoding[]> {
    const { architecture, tokenizer } = this.#parts;
    const finish = ({ hidden }: States, { ids }: Tokens): Encoding => ({
      tokens: Array.from(ids, (id) => tokenizer.spell(id)),
      ids,
      hidden: { dtype: "float32", data: hidden.slice(), shape: [ids.length, architecture.features] },
    });
    return this.#accept(inputs, options, this.#task("encode", finish));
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

  #task<Result>(caller: string, finish: Task<Result>["finish"]): Task<Result> {
    const { tokenizer } = this.#parts;
    return { caller, takesPairs: true, tokenize: (input) => tokenizer.encode(input, tokenizer.mostTokens), finish };
  }

  #labelTokens(logits: Float32Array, { ids, isOwn }: Tokens): TokenClassification[] {
    const { architecture, tokenizer } = this.#parts;
    const count = this.labels.length;
    const labelled = Array.from(ids, (id, index) => ({
      token: tokenizer.spell(id),
      index,
      ...classification(logits.subarray(index * count, (index + 1) * count), architecture),
    }));
    return labelled.filter(({ index }) => isOwn[index]);
  }

  async #accept<Result>(inputs: unknown, options: TextOptions, task: Task<Result>): Promise<Result[]> {
    if (this.#disposal) throw new TensorlaneError("disposed", `${task.caller}: the model has been disposed of`);
    checkOptions(task.caller, options, { signal });
    const call = this.#perform(copyInputs(task, inputs), task, options.signal);
    this.#calls.add(call);
    return call.finally(() => this.#calls.delete(call));
  }

  async #perform<Result>(inputs: TextInput[], task: Task<Result>, signal?: AbortSignal): Promise<Result[]> {
    const pace = pacer(signal);
    const texts: (Tokens & { index: number })[] = [];
    for (const input of inputs) {
      await pace();
      texts.push({ ...task.tokenize(input), index: texts.length });
    }
    const isOnWebnn = () =>
      ["webnn", "mixed"].includes(this.placement.backend) ||
      this.placement.reasons.some(({ code }) => code === "webnn-deferred");
    const results = new Array<Result>(texts.length);
    for (const batch of batchesOf(texts, isOnWebnn)) {
      await pace();
      const states = await this.#parts.network.run(batch, signal);
      batch.texts.forEach((text, row) => (results[text.index] = task.finish(at(states, row), text)));
    }
    signal?.throwIfAborted();
    return results;
  }
}
