// BERT's WordPiece model. It repeatedly takes the longest token that the rest of the word starts with.
import type { Settings } from "../../settings.js";
import { STEP } from "../work.js";
import { idIn, readVocabulary, type TokenModel } from "./model.js";

export function wordPiece(model: Settings): TokenModel {
  const ids = readVocabulary(model);
  const unknown = model.string("unk_token");
  const prefix = model.string("continuing_subword_prefix", "##");
  const mostCharacters = model.whole("max_input_chars_per_word", 0, 100);
  let longest = 0;
  for (const token of ids.keys()) longest = Math.max(longest, token.length);

  const isTooLong = (word: string) =>
    word.length > mostCharacters && (word.length > 2 * mostCharacters || Array.from(word).length > mostCharacters);

  return {
    ids,
    size: ids.size,
    prefix,
    *tokenize(word, tokens, _, ranges) {
      const before = tokens.length;
      let start = 0;
      let end = isTooLong(word) ? 0 : Math.min(word.length, longest);
      while (end > start) {
        const id = ids.get((start > 0 ? prefix : "") + word.slice(start, end));
        if (id === undefined) {
          end--;
          continue;
        }
        ranges?.push([start, end]);
        if (tokens.push(id) % STEP === 0) yield;
        [start, end] = [end, Math.min(word.length, end + longest)];
      }
      if (start === word.length) return;
      tokens.splice(before, Infinity, idIn(ids, unknown));
      ranges?.splice(before, Infinity, [0, word.length]);
    },
  };
}

/** In the WordLevel model, each word is one token. */
export function wordLevel(model: Settings): TokenModel {
  const [ids, unknown] = [readVocabulary(model), model.string("unk_token")];
  return {
    ids,
    size: ids.size,
    prefix: "",
    // eslint-disable-next-line require-yield -- it needs no pause
    *tokenize(word, tokens, _, ranges) {
      ranges?.push([0, word.length]);
      tokens.push(ids.get(word) ?? idIn(ids, unknown));
    },
  };
}
