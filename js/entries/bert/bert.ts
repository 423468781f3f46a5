import { TensorlaneError } from "#tensorlane";
import { quoted } from "../../errors.js";
import type { Placement } from "../../types.js";
import { pacer } from "../../util/pacer.js";
import { callback, type Rules, name, signal } from "../../util/rules.js";
import { ASYNC_DISPOSE, at, describeValue } from "../../util/values.js";
import { badInput, badModel, checkOptions, unsupported } from "../shared/errors.js";
import type { Architecture } from "./architecture.js";
import { batchesOf } from "./batches.js";
import type { Embedder } from "./embedder.js";
import { entitiesIn } from "./entities.js";
import type { Network, States } from "./network.js";
import { classification, type Scoring } from "./scores.js";
import type { Tokenizer, Tokens } from "./tokens/tokenizer.js";
import { perform, type Work } from "./tokens/work.js";
import type {
  Bert,
  EmbedOptions,
  Encoding,
  Entity,
  TextInput,
  TextOptions,
  TokenClassification,
  Tokenization,
} from "./types.js";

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

/** A call that has been accepted. */
interface Call<Input = TextInput> extends EmbedOptions {
  inputs: Input[];
  pace: () => Promise<void>;
}

/** Makes a result of one run's outputs. */
type Finish<Result> = (states: States, tokens: Tokens) => Result;

const RULES: Rules<TextOptions> = { signal };
const EMBED_RULES: Rules<EmbedOptions> = { signal, prompt: name, onTruncated: callback, onProgress: callback };

function copyInputs(caller: string, inputs: unknown): TextInput[] {
  const takesPairs = caller === "classify" || caller === "encode";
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

  embed(texts: readonly string[], options: EmbedOptions = {}): Promise<Float32Array[]> {
    const { tokenizers, embedder } = this.#parts;
    return this.#accept("embed", texts, options, async (call) => {
      this.#refuseChat("embed");
      const promptTokens = await perform(tokenizers.embed.countPrompt(call.prompt), call.pace);
      return this.#runTruncated(call, tokenizers.embed, ({ hidden }) => embedder.finish(hidden, promptTokens));
    });
  }

  classify<Result>(inputs: readonly TextInput[], options: TextOptions = {}): Promise<Result[]> {
    const { tokenizers, scoring } = this.#parts;
    return this.#accept<unknown>("classify", inputs, options, (call) => {
      if (!this.head) {
        const wanted = "ForSequenceClassification or ForTokenClassification";
        throw badModel(`classify: the model has no head. Its architecture must end in ${wanted}`);
      }
      if (this.head === "token") return this.#labelTokens(call);
      this.#refuseChat("classify");
      return this.#runTruncated(call, tokenizers.classify, ({ logits }, { truncated }) =>
        classification(logits, this.labels, scoring, truncated),
      );
    }) as Promise<Result[]>;
  }

  encode(inputs: readonly TextInput[], options: TextOptions = {}): Promise<Encoding[]> {
    const { architecture, tokenizers } = this.#parts;
    const finish = ({ hidden }: States, { ids, truncated }: Tokens): Encoding => ({
      tokens: Array.from(ids, (id) => tokenizers.encode.spell(id)),
      ids,
      hidden: { dtype: "float32", data: hidden.slice(), shape: [ids.length, architecture.features] },
      truncated,
    });
    return this.#accept("encode", inputs, options, (call) => this.#runTruncated(call, tokenizers.encode, finish));
  }

  tokenize(texts: readonly string[], options: TextOptions = {}): Promise<Tokenization[]> {
    return this.#accept("tokenize", texts, options, async ({ inputs, pace }: Call<string>) => {
      const results: Tokenization[] = [];
      for (const text of inputs) results.push(await perform(this.#parts.tokenizers.encode.locate(text), pace));
      return results;
    });
  }

  entities(texts: readonly string[], options: TextOptions = {}): Promise<Entity[][]> {
    const { architecture, tokenizers } = this.#parts;
    return this.#accept("entities", texts, options, async (call: Call<string>) => {
      if (this.head !== "token") {
        const wanted = "Its architecture must end in ForTokenClassification";
        throw badModel(`entities: the model, a ${quoted(architecture.name)}, is not a token classifier. ${wanted}`);
      }
      const results: Entity[][] = [];
      for (const [place, tokens] of (await this.#labelTokens(call)).entries()) {
        const text = at(call.inputs, place);
        const { offsets } = await perform(tokenizers.classify.locate(text), call.pace);
        const labelled = tokens.map(({ label, score, token, index }) => {
          const [start, end] = at(offsets, index);
          return { label, score, start, end, continues: tokenizers.classify.continuesWord(token) };
        });
        results.push(entitiesIn(text, labelled));
      }
      return results;
    });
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

  /** Checks a call, and makes `dispose` wait for its work. */
  async #accept<Result, Input = TextInput>(
    caller: string,
    inputs: readonly Input[],
    options: EmbedOptions,
    work: (call: Call<Input>) => Promise<Result[]>,
  ): Promise<Result[]> {
    if (this.#disposal) throw new TensorlaneError("disposed", `${caller}: the model has been disposed of`);
    checkOptions<TextOptions>(caller, options, caller === "embed" ? EMBED_RULES : RULES);
    const { signal, prompt, onTruncated, onProgress } = options;
    const copied = copyInputs(caller, inputs) as Input[];
    const call = work({ inputs: copied, pace: pacer(signal), signal, prompt, onTruncated, onProgress });
    this.#calls.add(call);
    const results = await call.finally(() => this.#calls.delete(call));
    signal?.throwIfAborted();
    return results;
  }

  /** Runs the model once for each input, on as much of it as fits. */
  async #runTruncated<Result>(call: Call, tokenizer: Tokenizer, finish: Finish<Result>): Promise<Result[]> {
    function* tokenize(input: TextInput): Work<Tokens[]> {
      return [yield* tokenizer.truncate(input, call.prompt)];
    }
    return (await this.#run(call, tokenize, finish)).flat();
  }

  /** Runs the model on windows that cover each input. */
  async #labelTokens(call: Call): Promise<TokenClassification[][]> {
    const { tokenizers, scoring } = this.#parts;
    const count = this.labels.length;
    const finish: Finish<TokenClassification[]> = ({ logits }, { ids, places }) =>
      Array.from(places).flatMap((index, row) => {
        if (index < 0) return [];
        const label = classification(logits.subarray(row * count, (row + 1) * count), this.labels, scoring, false);
        return { token: tokenizers.classify.spell(at(ids, row)), index, ...label };
      });
    const windows = await this.#run(call, (input) => tokenizers.classify.slide(input), finish);
    // The first window also labels the shorter text of a pair, which may come last, so the results need sorting.
    return windows.map((each) => each.flat().sort((a, b) => a.index - b.index));
  }

  /** `tokenize` gives the tokens for each run of the model that an input needs. This gives those runs' results. */
  async #run<Result>(
    call: Call,
    tokenize: (input: TextInput) => Work<Tokens[]>,
    finish: Finish<Result>,
  ): Promise<Result[][]> {
    const { inputs, pace, signal, onTruncated, onProgress } = call;
    const results = inputs.map((): Result[] => []);
    const texts: (Tokens & { index: number; run: number })[] = [];
    for (const [index, input] of inputs.entries()) {
      const runs = await perform(tokenize(input), pace);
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
      batch.texts.forEach((text, row) => (at(results, text.index)[text.run] = finish(at(states, row), text)));
      done += batch.texts.length;
      onProgress?.({ done, total: texts.length });
    }
    return results;
  }
}
