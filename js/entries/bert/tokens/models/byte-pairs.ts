// Byte-pair encoding (BPE). A word starts as characters, and the neighbours whose merge was learnt first are merged
// first.
import { unsupported } from "../../../shared/errors.js";
import type { Settings } from "../../settings.js";
import type { Range } from "../aligned.js";
import { STEP, widthAt, type Work } from "../work.js";
import { Heap } from "./heap.js";
import { asBytes, idIn, readVocabulary, type TokenModel } from "./model.js";

/** Two numbers are packed into one as `first * RADIX + second`. No string has this many characters. */
const RADIX = 2 ** 30;
const MERGED = -1;

interface Merges {
  /** The rank of each merge, by its pair of tokens. */
  ranks: Map<number, number>;
  /** The token that each merge makes, by rank. */
  results: number[];
}

function readMerges(model: Settings, ids: TokenModel["ids"], prefix: string): Merges {
  const ranks = new Map<number, number>();
  const results = (model.list("merges") as (string | string[])[]).map((merge, rank) => {
    const [first = "", second = ""] = typeof merge === "string" ? merge.split(" ") : merge;
    ranks.set(idIn(ids, first) * RADIX + idIn(ids, second), rank);
    return idIn(ids, first + second.slice(prefix.length));
  });
  return { ranks, results };
}

/** A merge leaves its token in the place of the first symbol, and `MERGED` in that of the second. */
function* merge(symbols: number[], { ranks, results }: Merges): Work<void> {
  const count = symbols.length;
  // These link the symbols into a list. Each holds the distance to a neighbour less one, so that it can start as zeros.
  const [before, after] = [new Int32Array(count + 1), new Int32Array(count + 1)];
  const next = (place: number) => place + 1 + (after[place] ?? 0);
  const rankAt = (place: number) =>
    place < 0 || next(place) >= count
      ? undefined
      : ranks.get((symbols[place] ?? 0) * RADIX + (symbols[next(place)] ?? 0));
  const queue = new Heap();
  const offer = (place: number) => {
    const rank = rankAt(place);
    if (rank !== undefined) queue.push(rank * RADIX + place);
  };

  let steps = 0;
  for (let place = 0; place < count; place++) {
    offer(place);
    if (++steps % STEP === 0) yield;
  }
  while (queue.size > 0) {
    const item = queue.pop() ?? 0;
    if (++steps % STEP === 0) yield;
    const rank = Math.floor(item / RADIX);
    const [place, result] = [item - rank * RADIX, results[rank] ?? 0];
    const current = rankAt(place);
    // Another merge may have taken either symbol since this one was offered.
    if (current === undefined || results[current] !== result) continue;
    const second = next(place);
    const third = next(second);
    symbols[place] = result;
    symbols[second] = MERGED;
    after[place] = before[third] = third - place - 1;
    offer(place - 1 - (before[place] ?? 0));
    offer(place);
  }
}

export function bytePairs(model: Settings): TokenModel {
  if (model.number("dropout", 0) > 0) throw unsupported(`${model.name}: dropout is not supported`);
  const ids = readVocabulary(model);
  const [prefix, suffix] = [model.string("continuing_subword_prefix", ""), model.string("end_of_word_suffix", "")];
  const unknown = model.string("unk_token", "");
  const [fusesUnknown, fallsBack] = [model.flag("fuse_unk", false), model.flag("byte_fallback", false)];
  const prefersWords = model.flag("ignore_merges", false);
  const merges = readMerges(model, ids, prefix);

  /** Gives a word's characters as symbols, and appends to `spans` the part of the word that each spells. */
  function* symbolsOf(word: string, spans: Range[] | undefined): Work<number[]> {
    const symbols: number[] = [];
    const add = (id: number, start: number, end: number) => {
      symbols.push(id);
      spans?.push([start, end]);
    };
    // Python holds an unknown token back until the next token that is not a byte.
    let held: Range | undefined;
    const release = () => {
      if (held) add(idIn(ids, unknown), ...held);
      held = undefined;
    };
    for (let start = 0, steps = 1; start < word.length; steps++) {
      const end = start + widthAt(word, start);
      const symbol = (start > 0 ? prefix : "") + word.slice(start, end) + (end < word.length ? "" : suffix);
      const id = ids.get(symbol);
      const bytes = id === undefined && fallsBack && asBytes(ids, symbol);
      if (bytes) for (const byte of bytes) add(byte, start, end);
      else if (id !== undefined) {
        release();
        add(id, start, end);
      } else if (unknown) {
        if (!fusesUnknown) release();
        held = [held?.[0] ?? start, end];
      }
      start = end;
      if (steps % STEP === 0) yield;
    }
    release();
    return symbols;
  }

  return {
    ids,
    size: ids.size,
    prefix,
    *tokenize(word, tokens, most, ranges) {
      const whole = prefersWords ? ids.get(word) : undefined;
      const spans: Range[] | undefined = ranges && [];
      const symbols = whole === undefined ? yield* symbolsOf(word, spans) : [whole];
      yield* merge(symbols, merges);
      for (let place = 0; place < symbols.length && tokens.length < most;) {
        const first = place++;
        while (symbols[place] === MERGED) place++;
        ranges?.push([spans?.[first]?.[0] ?? 0, spans?.[place - 1]?.[1] ?? word.length]);
        if (tokens.push(symbols[first] ?? 0) % STEP === 0) yield;
      }
    },
  };
}
