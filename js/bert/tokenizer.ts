// Turns a text, or a pair, into at most so many tokens.
import { Tokenizer as Library } from "@huggingface/tokenizers";
import { TensorlaneError } from "#tensorlane";
import { badModel } from "../checkpoint/errors.js";
import type { Folder } from "../checkpoint/folder.js";
import { messageOf, quoted } from "../errors.js";
import { isWholeNumber } from "../rules.js";
import { correctTokenizer } from "./corrections.js";
import { Settings } from "./settings.js";
import type { TextInput } from "./types.js";
import { defineTokenizer } from "./vocabulary.js";

export interface Tokens {
  ids: Int32Array;
  /** Which text of a pair each belongs to. */
  types: Uint8Array;
  /** 1 for those that come from the text, and 0 for those that the tokenizer puts around it. */
  isOwn: Uint8Array;
}

/** How many of their tokens two texts keep: the longer is cut first, and then both alike. */
function shareOut(room: number, first: number, second: number): [number, number] {
  const shorter = Math.min(first, second, Math.floor(room / 2));
  return first > second ? [room - shorter, shorter] : [shorter, room - shorter];
}

export class Tokenizer {
  /** The most tokens that its makers say that the model takes. */
  readonly mostTokens: number;
  readonly #library: Library;
  readonly #keepsEnd: boolean;
  readonly #words: number;

  private constructor(library: Library, config: Settings, words: number) {
    this.#library = library;
    this.#words = words;
    this.#keepsEnd = config.string("truncation_side", "right") === "left";
    this.mostTokens = config.whole("model_max_length", 1, config.whole("max_len", 1, Infinity));
  }

  /** The model has embeddings for so many `words`. */
  static async read(folder: Folder, words: number): Promise<Tokenizer> {
    const config = await Settings.find(folder, "tokenizer_config.json");
    const definition = await defineTokenizer(folder, config);
    try {
      const library = new Library({ ...definition, decoder: null }, {});
      correctTokenizer(library);
      library.encode("a");
      return new Tokenizer(library, config, words);
    } catch (cause) {
      throw cause instanceof TensorlaneError
        ? cause
        : badModel(`The tokenizer is not valid: ${messageOf(cause)}`, cause);
    }
  }

  spell(id: number): string {
    return this.#library.id_to_token(id) ?? "";
  }

  encode(input: TextInput, most: number): Tokens {
    const texts = typeof input === "string" ? [input] : input;
    const room = Math.max(most - this.#surround(texts.map(() => [])).tokens.length, 0);
    let parts = texts.map((text) => this.#cutEnough(text, room));
    // Which of two long texts is the longer decides which keeps an odd token.
    if (parts.length > 1 && parts.every((part) => part.length > room / 2)) parts = texts.map((text) => this.#cut(text));
    const [first = 0, second = 0] = parts.map((part) => part.length);
    if (first + second > room) {
      const counts = shareOut(room, first, second);
      parts = parts.map((part, index) => {
        const count = counts[index] ?? 0;
        return this.#keepsEnd ? part.slice(Math.max(part.length - count, 0)) : part.slice(0, count);
      });
    }
    const { tokens, token_type_ids: types = [] } = this.#surround(parts);
    const marks = this.#surround(parts.map((part) => part.map(() => ""))).tokens;
    return {
      ids: Int32Array.from(tokens, (token) => this.#idOf(token)),
      types: Uint8Array.from(types),
      isOwn: Uint8Array.from(marks, (mark) => Number(mark === "")),
    };
  }

  #surround([first = [], second]: string[][]): { tokens: string[]; token_type_ids?: number[] } {
    const { post_processor: processor } = this.#library;
    return processor?.post_process(first, second ?? null, true) ?? { tokens: first.concat(second ?? []) };
  }

  #cut(text: string): string[] {
    try {
      return this.#library.tokenize(text);
    } catch (cause) {
      const message = `Cannot tokenize a text of ${text.length} characters: ${messageOf(cause)}`;
      throw new TensorlaneError("invalid-input", message, { cause });
    }
  }

  /** Of a long text, it reads only a start that gives well over `count` tokens. No token reaches across a word's end. */
  #cutEnough(text: string, count: number): string[] {
    const wordEnd = /(?<=\S) /g;
    for (let size = 16 * count + 64; !this.#keepsEnd; size *= 4) {
      wordEnd.lastIndex = size;
      const end = wordEnd.exec(text)?.index;
      if (end === undefined) break;
      const tokens = this.#cut(text.slice(0, end));
      if (tokens.length > count + 16) return tokens;
    }
    return this.#cut(text);
  }

  #idOf(token: string): number {
    const id = this.#library.token_to_id(token) ?? this.#library.model?.unk_token_id;
    if (isWholeNumber(id, 0, this.#words - 1)) return id as number;
    throw badModel(`The tokenizer gives the token ${quoted(token)}, for which the model has no embedding`);
  }
}
