// SentencePiece's Unigram model. Of all the sequences of tokens that spell a word, it finds the one whose scores have
// the highest sum (Viterbi).
import { badModel } from "../../../shared/errors.js";
import type { Settings } from "../../settings.js";
import type { Range } from "../aligned.js";
import { STEP, widthAt, type Work } from "../work.js";
import { asBytes, type TokenModel } from "./model.js";

/** An unknown character scores this much below the worst token. */
const UNKNOWN_PENALTY = 10;

export function unigram(model: Settings): TokenModel {
  const entries = model.list("vocab") as [token: string, score: number][];
  const ids = new Map(entries.map(([token], id) => [token, id]));
  const scores = Float64Array.from(entries, ([, score]) => score);
  const unknownScore = scores.reduce((least, score) => Math.min(least, score), Infinity) - UNKNOWN_PENALTY;
  const unknown = model.whole("unk_id", 0, -1);
  const fallsBack = model.flag("byte_fallback", false);
  /** The length of the longest token that starts with each UTF-16 unit. */
  const longest = new Uint16Array(2 ** 16);
  for (const [token] of entries)
    longest[token.charCodeAt(0)] = Math.max(longest[token.charCodeAt(0)] ?? 0, token.length);

  /** Yields the best tokens, each with its end, and undefined where it can pause. */
  function* bestPath(word: string): Generator<[id: number, end: number] | undefined> {
    // For each position, these hold the best sum up to it, and the last token of that path with its length.
    const sums = new Float64Array(word.length + 1);
    const [lasts, lengths] = [new Int32Array(sums.length), new Uint16Array(sums.length)];
    let [settled, reach, steps] = [0, 0, 0];
    const offer = (start: number, end: number, id: number, score: number) => {
      const sum = score + (sums[start] ?? 0);
      if (lengths[end] && sum <= (sums[end] ?? 0)) return;
      sums[end] = sum;
      lasts[end] = id;
      lengths[end] = end - start;
      reach = Math.max(reach, end);
    };
    for (let start = 0; start < word.length;) {
      const next = start + widthAt(word, start);
      const furthest = Math.min(word.length, Math.max(next, start + (longest[word.charCodeAt(start)] ?? 0)));
      for (let end = next; end <= furthest; end++) {
        const id = ids.get(word.slice(start, end));
        if (id !== undefined) offer(start, end, id, scores[id] ?? 0);
        else if (end === next) offer(start, end, unknown, unknownScore);
      }
      start = next;
      if (++steps % STEP === 0) yield;
      if (reach > start) continue;
      // No token reaches across this position, so the rest of the word cannot change the best path to it.
      const ends: number[] = [];
      for (let end = start; end > settled; end -= lengths[end] ?? 1) if (ends.push(end) % STEP === 0) yield;
      for (const end of ends.reverse()) yield [lasts[end] ?? 0, end];
      settled = start;
    }
  }

  /** A run of unknown characters becomes one unknown token, or the tokens of its bytes. */
  function unknownTokens(run: string): number[] {
    if (unknown < 0) throw badModel(`${model.name} has no token for a character of the text, nor an unk_id`);
    return (fallsBack && !ids.has(run) && asBytes(ids, run)) || [unknown];
  }

  function* tokenize(word: string, tokens: number[], most: number, ranges?: Range[]): Work<void> {
    let [written, read] = [0, 0];
    const addUnknown = () => {
      for (const id of unknownTokens(word.slice(written, read))) {
        tokens.push(id);
        ranges?.push([written, read]);
      }
    };
    for (const step of bestPath(word)) {
      if (!step) {
        yield;
        continue;
      }
      const [id, end] = step;
      if (id !== unknown) {
        if (written < read) addUnknown();
        ranges?.push([read, end]);
        if (tokens.push(id) >= most) return;
        if (tokens.length % STEP === 0) yield;
        written = end;
      }
      read = end;
    }
    if (written < read) addUnknown();
  }

  return { ids, size: entries.length, prefix: "", tokenize };
}
