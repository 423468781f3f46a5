// Turns a text or a pair into what the model takes: a limited number of tokens, with the special tokens around them.
import { TensorlaneError } from "#tensorlane";
import { messageOf, quoted } from "../../../errors.js";
import { isWholeNumber } from "../../../util/rules.js";
import { at } from "../../../util/values.js";
import type { Folder } from "../../shared/checkpoint/folder.js";
import { badInput, badModel } from "../../shared/errors.js";
import type { Architecture } from "../architecture.js";
import { Settings } from "../settings.js";
import type { TextInput, Tokenization } from "../types.js";
import { defineTokenizer, type Definition } from "./definition.js";
import { trim } from "./offsets.js";
import { Pipeline } from "./pipeline.js";
import { windowsOver } from "./windows.js";
import { STEP, type Work } from "./work.js";

export interface Tokens {
  ids: Int32Array;
  /** Which text of a pair each token belongs to. All are 0 if the model takes no token types. */
  types: Int32Array;
  /** For each token that this window labels, its index among the tokens of the whole input. The others have -1. */
  places: Int32Array;
  truncated: boolean;
}

/** What sentence-transformers may change in a tokenizer. */
export interface Overrides {
  /** The prompt goes before the first text. */
  prompt: string;
  lowersCase: boolean;
  maxTokens: number | undefined;
}

/** A range of a text's tokens. A window labels those between `from` and `to`. */
interface Span {
  start: number;
  end: number;
  from?: number;
  to?: number;
}

/** Decides how many tokens each text of a pair keeps. The longer is truncated first, and then both equally. */
function shareOut(room: number, first: number, second: number): [number, number] {
  const shorter = Math.min(first, second, Math.floor(room / 2));
  return first > second ? [room - shorter, shorter] : [shorter, room - shorter];
}

function withLowerCase(normalizer: Settings): Settings {
  if ([normalizer, ...normalizer.children("normalizers")].some(({ all }) => all.type === "Lowercase"))
    return normalizer;
  return new Settings(normalizer.name, { type: "Sequence", normalizers: [{ type: "Lowercase" }, normalizer.all] });
}

export class Tokenizer {
  /** The most tokens that the model takes, by its settings and by the size of its position table. */
  readonly maxTokens: number;
  readonly #definition: Definition;
  readonly #architecture: Architecture;
  readonly #pipeline: Pipeline;
  readonly #prompt: string;
  #spellings: Map<number, string> | undefined;

  private constructor(definition: Definition, architecture: Architecture, prompt = "") {
    this.#definition = definition;
    this.#architecture = architecture;
    this.#pipeline = new Pipeline(definition);
    this.#prompt = prompt;
    this.maxTokens = Math.min(definition.maxTokens, architecture.mostTokens);
    this.#roomFor(1);
  }

  /** `network` is config.json. */
  static async read(folder: Folder, network: Settings, architecture: Architecture): Promise<Tokenizer> {
    try {
      return new Tokenizer(await defineTokenizer(folder, network), architecture);
    } catch (cause) {
      folder.signal?.throwIfAborted();
      if (cause instanceof TensorlaneError) throw cause;
      throw badModel(`The tokenizer is not valid: ${messageOf(cause)}`, cause);
    }
  }

  get hasChatTemplate(): boolean {
    return this.#definition.hasChatTemplate;
  }

  with({ prompt, lowersCase, maxTokens = this.maxTokens }: Overrides): Tokenizer {
    const { normalizer } = this.#definition;
    const changes = { maxTokens, normalizer: lowersCase ? withLowerCase(normalizer) : normalizer };
    return new Tokenizer({ ...this.#definition, ...changes }, this.#architecture, prompt);
  }

  spell(id: number): string {
    if (!this.#spellings) {
      this.#spellings = new Map();
      for (const [token, each] of this.#definition.model.ids) this.#spellings.set(each, token);
      for (const token of this.#definition.added) this.#spellings.set(token.id, token.content);
    }
    return this.#spellings.get(id) ?? "";
  }

  /** Says whether a token continues a word, or nothing if the vocabulary does not mark that. */
  continuesWord(token: string): boolean | undefined {
    const { prefix } = this.#definition.model;
    return prefix ? token.startsWith(prefix) : undefined;
  }

  /** Counts the tokens that sentence-transformers takes for a prompt's: those of the prompt alone, less a special one at its end. */
  *countPrompt(prompt = this.#prompt): Work<number> {
    if (!prompt) return 0;
    const { ids } = yield* this.truncate("", prompt);
    return ids.length - Number(this.#definition.specials.includes(this.spell(ids.at(-1) ?? -1)));
  }

  /** Tokenizes a whole text, without a prompt, and says where each token is in it. */
  *locate(text: string): Work<Tokenization> {
    const { template, trims } = this.#definition;
    const located = yield* this.#pipeline.locate(text);
    const [ids, tokens, offsets]: [number[], string[], Tokenization["offsets"]] = [[], [], []];
    for (const slot of template[0]) {
      for (const token of "id" in slot ? [{ id: slot.id, start: 0, end: 0 }] : located) {
        const spelling = this.spell(token.id);
        for (const each of trims) trim(token, token.matched ?? spelling, token === located[0], text, each);
        tokens.push(spelling);
        offsets.push([token.start, token.end]);
        if (ids.push(token.id) % STEP === 0) yield;
      }
    }
    return { ids: Int32Array.from(ids), tokens, offsets };
  }

  /** Tokenizes an input, and drops the tokens that do not fit. */
  *truncate(input: TextInput, prompt = this.#prompt): Work<Tokens> {
    const { keepsEnd } = this.#definition;
    const room = this.#roomFor([input].flat().length);
    let most = keepsEnd ? Infinity : room + 1;
    let texts = yield* this.#tokenize(input, most, prompt);
    // If the room is odd, the longer of two long texts keeps the extra token, so tokenize until it is clear which that
    // is.
    while (room % 2 === 1 && texts.length > 1 && texts.every(({ length }) => length >= most)) {
      most *= 4;
      texts = yield* this.#tokenize(input, most, prompt);
    }
    const [first = 0, second = 0] = texts.map(({ length }) => length);
    const truncated = first + second > room;
    const counts = truncated ? shareOut(room, first, second) : [first, second];
    const spans = texts.map(({ length }, index) => {
      const start = keepsEnd ? length - at(counts, index) : 0;
      return { start, end: start + at(counts, index) };
    });
    return { ...this.#surround(texts, spans), truncated };
  }

  /**
   * Tokenizes an input into windows, and drops nothing. For a pair, the windows slide over the longer text, and each
   * has all of the shorter.
   */
  *slide(input: TextInput): Work<Tokens[]> {
    const texts = yield* this.#tokenize(input, Infinity, this.#prompt);
    const room = this.#roomFor(texts.length);
    const [first = 0, second = 0] = texts.map(({ length }) => length);
    const [longer, shorter] = first >= second ? [0, second] : [1, first];
    if (first + second > room && shorter > room / 2) {
      const found = `The texts of a pair have ${first} and ${second} tokens, and the model takes ${room} at once`;
      throw badInput(`classify: ${found}. For a token head, the shorter must fit in half of that`);
    }
    const windows: Tokens[] = [];
    for (const window of windowsOver(Math.max(first, second), room - shorter)) {
      const whole = { start: 0, end: shorter, from: 0, to: windows.length === 0 ? shorter : 0 };
      windows.push(this.#surround(texts, longer === 0 ? [window, whole] : [whole, window]));
      yield;
    }
    return windows;
  }

  *#tokenize(input: TextInput, most: number, prompt: string): Work<number[][]> {
    const texts: number[][] = [];
    for (const text of [input].flat())
      texts.push(yield* this.#pipeline.tokenize(texts.length === 0 ? prompt + text : text, most));
    return texts;
  }

  #roomFor(count: number): number {
    const room = this.maxTokens - (at(this.#definition.template, count - 1).length - count);
    if (room < 1) throw badModel(`The model's limit of ${this.maxTokens} tokens leaves no room for a text`);
    return room;
  }

  #surround(texts: number[][], spans: Span[]): Tokens {
    const { words, types: typeCount } = this.#architecture;
    const [ids, types, places]: [number[], number[], number[]] = [[], [], []];
    let offset = 0;
    for (const slot of at(this.#definition.template, texts.length - 1)) {
      const type = this.#definition.givesTypes && typeCount > 0 ? slot.type : 0;
      if (type > 0 && type >= typeCount)
        throw badModel(`The tokenizer gives more types of token than the model's ${typeCount}`);
      const tokens = "id" in slot ? [slot.id] : at(texts, slot.text);
      const { start, end, from = 0, to = 0 }: Span = "id" in slot ? { start: 0, end: 1 } : at(spans, slot.text);
      tokens.slice(start, end).forEach((id, index) => {
        if (!isWholeNumber(id, 0, words - 1))
          throw badModel(
            `The tokenizer gives the token ${quoted(this.spell(id))}, for which the model has no embedding`,
          );
        const place = start + index;
        ids.push(id);
        types.push(type);
        places.push(place >= from && place < to ? offset + place : -1);
      });
      offset += tokens.length;
    }
    return {
      ids: Int32Array.from(ids),
      types: Int32Array.from(types),
      places: Int32Array.from(places),
      truncated: false,
    };
  }
}
