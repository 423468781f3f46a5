// Turns a text, or a pair, into at most so many tokens.
import { Tokenizer as Library } from "@huggingface/tokenizers";
import { TensorlaneError } from "#tensorlane";
import type { Folder } from "../../checkpoint/folder.js";
import { messageOf, quoted } from "../../errors.js";
import { isWholeNumber } from "../../rules.js";
import { badModel } from "../../sibling-errors.js";
import type { Architecture } from "../architecture.js";
import { Settings } from "../settings.js";
import type { TextInput } from "../types.js";
import { correctTokenizer } from "./corrections.js";
import { defineTokenizer } from "./definition.js";
import { readKind } from "./kinds.js";

export interface Tokens {
  ids: Int32Array;
  /** Which text of a pair each belongs to. It is empty if the model is not told. */
  types: Int32Array;
  /** 1 for those that come from the text, and 0 for those that the tokenizer puts around it. */
  isOwn: Uint8Array;
}

/** How many of their tokens two texts keep: the longer is cut first, and then both alike. */
function shareOut(room: number, first: number, second: number): [number, number] {
  const shorter = Math.min(first, second, Math.floor(room / 2));
  return first > second ? [room - shorter, shorter] : [shorter, room - shorter];
}

function invalid(cause: unknown): TensorlaneError {
  return cause instanceof TensorlaneError ? cause : badModel(`The tokenizer is not valid: ${messageOf(cause)}`, cause);
}

export class Tokenizer {
  /** The most that the model takes, by its makers' word and by its positions. */
  readonly mostTokens: number;
  readonly #library: Library;
  readonly #keepsEnd: boolean;
  readonly #givesTypes: boolean;
  readonly #architecture: Architecture;

  private constructor(library: Library, config: Settings, givesTypes: boolean, architecture: Architecture) {
    this.#library = library;
    this.#givesTypes = givesTypes;
    this.#architecture = architecture;
    this.#keepsEnd = config.string("truncation_side", "right") === "left";
    const stated = config.whole("model_max_length", 1, config.whole("max_len", 1, Infinity));
    this.mostTokens = Math.min(stated, architecture.mostTokens);
  }

  /** `model` is config.json. */
  static async read(folder: Folder, model: Settings, architecture: Architecture): Promise<Tokenizer> {
    const config = await Settings.find(folder, "tokenizer_config.json");
    const kind = readKind(config, model);
    try {
      const definition = await defineTokenizer(folder, config, kind);
      const library = new Library({ ...definition, decoder: null }, {});
      correctTokenizer(library);
      // The library gives RoBERTa's second text a type of its own, which Python does not.
      const givesTypes =
        kind.givesTypes && architecture.types > 0 && definition.post_processor?.type !== "RobertaProcessing";
      const tokenizer = new Tokenizer(library, config, givesTypes, architecture);
      tokenizer.encode("", tokenizer.mostTokens);
      return tokenizer;
    } catch (cause) {
      folder.signal?.throwIfAborted();
      throw invalid(cause);
    }
  }

  spell(id: number): string {
    return this.#library.id_to_token(id) ?? "";
  }

  encode(input: TextInput, most: number): Tokens {
    const texts = typeof input === "string" ? [input] : input;
    const room = most - this.#surround(texts.map(() => [])).tokens.length;
    if (room < 1) throw badModel(`The model's limit of ${most} tokens leaves no room for a text`);
    let parts = texts.map((text) => this.#cutEnough(text, room));
    // Which of two long texts is the longer decides which keeps an odd token.
    if (parts.length > 1 && parts.every((part) => part.length > room)) parts = texts.map((text) => this.#cut(text));
    const [first = 0, second = 0] = parts.map((part) => part.length);
    if (first + second > room) {
      const counts = shareOut(room, first, second);
      parts = parts.map((part, index) => {
        const count = counts[index] ?? 0;
        return this.#keepsEnd ? part.slice(Math.max(part.length - count, 0)) : part.slice(0, count);
      });
    }
    const { tokens, token_type_ids: given = [] } = this.#surround(parts);
    const types = this.#givesTypes ? given : [];
    if (!types.every((type) => isWholeNumber(type, 0, this.#architecture.types - 1)))
      throw badModel(`The tokenizer gives more types of token than the model's ${this.#architecture.types}`);
    const marks = this.#surround(parts.map((part) => part.map(() => ""))).tokens;
    return {
      ids: Int32Array.from(tokens, (token) => this.#idOf(token)),
      types: Int32Array.from(types),
      isOwn: Uint8Array.from(marks, (mark) => Number(mark === "")),
    };
  }

  #surround([first = [], second]: string[][]): { tokens: string[]; token_type_ids?: number[] } {
    const { post_processor: processor } = this.#library;
    try {
      return processor?.post_process(first, second ?? null, true) ?? { tokens: first.concat(second ?? []) };
    } catch (cause) {
      throw invalid(cause);
    }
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
    const wordEnd = /(?<=\P{White_Space})[ \t\r\n]/gu;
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
    if (isWholeNumber(id, 0, this.#architecture.words - 1)) return id as number;
    throw badModel(`The tokenizer gives the token ${quoted(token)}, for which the model has no embedding`);
  }
}
