// What the subword models (WordPiece, BPE and Unigram) have in common.
import { quoted } from "../../../../errors.js";
import { badModel } from "../../../shared/errors.js";
import type { Settings } from "../../settings.js";
import type { Range } from "../aligned.js";
import type { Work } from "../work.js";

export interface TokenModel {
  ids: ReadonlyMap<string, number>;
  /** The first id that an added token may take. */
  size: number;
  /** What a token starts with if it continues a word. It is empty if the vocabulary does not mark that. */
  prefix: string;
  /** Appends a word's tokens, and to `ranges` the part of the word that each spells. It may stop once there are `most` in all. */
  tokenize: (word: string, tokens: number[], most: number, ranges?: Range[]) => Work<void>;
}

export function readVocabulary(model: Settings): Map<string, number> {
  return new Map(Object.entries(model.child("vocab").all as Record<string, number>));
}

export function idIn(ids: TokenModel["ids"], token: string): number {
  const id = ids.get(token);
  if (id === undefined) throw badModel(`The tokenizer's vocabulary lacks ${quoted(token)}`);
  return id;
}

/** Gives the tokens that spell a text as bytes, if the vocabulary has one for each byte. */
export function asBytes(ids: TokenModel["ids"], text: string): number[] | undefined {
  const spell = (byte: number) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`;
  const tokens = Array.from(new TextEncoder().encode(text), (byte) => ids.get(spell(byte)));
  return tokens.every((token) => token !== undefined) ? tokens : undefined;
}
