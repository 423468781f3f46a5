// Takes a text through a tokenizer's steps, as Hugging Face's `tokenizers` does, and reads no more of it than is needed.
import { at } from "../../../util/values.js";
import type { Settings } from "../settings.js";
import type { AddedToken } from "./added.js";
import { type Aligned, type Range, rangeIn, tracked } from "./aligned.js";
import { isMatch, type Match, Matcher, type Section, type Sought } from "./matcher.js";
import type { TokenModel } from "./models/model.js";
import { type Normalizer, readNormalizer } from "./normalizers.js";
import type { Located } from "./offsets.js";
import { looksNoFurther } from "./patterns.js";
import { readPreTokenizer, type PreTokenizer } from "./words.js";
import { STEP, type Work } from "./work.js";

export interface Steps {
  normalizer: Settings;
  preTokenizer: Settings;
  model: TokenModel;
  added: readonly (AddedToken & Sought)[];
}

/** If only the start of a text is read, this many of its last words may differ from those of the whole text. */
const UNSURE_WORDS = 8;
/** A word costs about as much as this many of its characters. */
const STEPS_PER_WORD = 16;

export class Pipeline {
  readonly #normalize: Normalizer;
  readonly #preTokenize: PreTokenizer;
  readonly #model: TokenModel;
  /** Some added tokens are matched in the original text, and the others once it is normalized. */
  readonly #before: Matcher;
  readonly #after: Matcher;
  /** Whether the start of a text can be tokenized without seeing its end. */
  readonly #isLocal: boolean;

  constructor({ normalizer, preTokenizer, model, added }: Steps) {
    this.#normalize = readNormalizer(normalizer);
    this.#preTokenize = readPreTokenizer(preTokenizer, !normalizer.has("type"));
    this.#model = model;
    this.#isLocal = [normalizer, preTokenizer].every(looksNoFurther);
    const [before, after] = [new Map<string, Sought>(), new Map<string, Sought>()];
    for (const token of added) {
      const content = token.normalized ? this.#normalizeAtOnce(token.content) : token.content;
      const tokens = token.normalized ? after : before;
      if (!tokens.has(content)) tokens.set(content, token);
    }
    [this.#before, this.#after] = [new Matcher(before), new Matcher(after)];
  }

  /** Gives the text's tokens. It may stop once it has `most` of them, so it tries ever longer prefixes of the text. */
  *tokenize(text: string, most: number): Work<number[]> {
    for (let size = this.#isLocal ? 16 * most + 256 : Infinity; ; size *= 4) {
      const isOpen = size < text.length;
      const tokens: number[] = [];
      const held: (Aligned | Match)[] = [];
      let steps = 0;
      for (const found of this.#wordsOf({ text: text.slice(0, size), origins: undefined, isStart: true, isOpen })) {
        steps += STEPS_PER_WORD + (found?.text.length ?? 0);
        if (found === undefined || steps > STEP) {
          steps = 0;
          yield;
        }
        if (found === undefined || held.push(found) <= (isOpen ? UNSURE_WORDS : 0)) continue;
        const word = held.shift() ?? found;
        if (isMatch(word)) tokens.push(word.id);
        else yield* this.#model.tokenize(word.text, tokens, most);
        if (tokens.length >= most) return tokens;
      }
      if (!isOpen) return tokens;
    }
  }

  /** Gives all of the text's tokens, with their places in it. */
  *locate(text: string): Work<Located[]> {
    const located: Located[] = [];
    let steps = 0;
    for (const word of this.#wordsOf({ ...(yield* tracked(text)), isStart: true, isOpen: false })) {
      steps += STEPS_PER_WORD + (word?.text.length ?? 0);
      if (!word || steps > STEP) {
        steps = 0;
        yield;
      }
      if (!word) continue;
      if (isMatch(word)) {
        const [start, end] = rangeIn(text, word, [0, word.text.length]);
        located.push({ id: word.id, start, end, matched: word.text });
      } else {
        const [ids, ranges]: [number[], Range[]] = [[], []];
        yield* this.#model.tokenize(word.text, ids, Infinity, ranges);
        for (const [index, id] of ids.entries()) {
          const [start, end] = rangeIn(text, word, at(ranges, index));
          if (located.push({ id, start, end }) % STEP === 0) yield;
        }
      }
    }
    return located;
  }

  /** Yields words, added tokens, and undefined where it can pause. */
  *#wordsOf(whole: Section): Generator<Aligned | Match | undefined, void, undefined> {
    for (const given of this.#before.split(whole)) {
      if (!given || isMatch(given)) yield given;
      else if (given.text) {
        const { text, origins } = yield* this.#normalize(given);
        for (const part of this.#after.split({ ...given, text, origins })) {
          if (!part || isMatch(part)) yield part;
          else if (part.text) yield* this.#preTokenize(part, part.isStart);
        }
      }
    }
  }

  #normalizeAtOnce(text: string): string {
    const work = this.#normalize({ text, origins: undefined });
    for (;;) {
      const step = work.next();
      if (step.done) return step.value.text;
    }
  }
}
