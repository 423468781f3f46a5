// Finds the added tokens in a text.
import { STEP, stripped, type Work } from "./work.js";

export interface Sought {
  id: number;
  /** Whether the token absorbs the white space before it, and the white space after it. */
  lstrip: boolean;
  rstrip: boolean;
}

export interface Section {
  text: string;
  isStart: boolean;
  /** Whether the text goes on beyond what has been read of it. */
  isOpen: boolean;
}

export class Matcher {
  readonly #tokens: ReadonlyMap<string, Sought>;
  /** By first UTF-16 unit, the lengths of the tokens that start with it, from the longest down. */
  readonly #lengths = new Map<number, number[]>();
  readonly #longest: number = 0;

  constructor(tokens: ReadonlyMap<string, Sought>) {
    this.#tokens = tokens;
    for (const token of [...tokens.keys()].sort((a, b) => b.length - a.length)) {
      const lengths = this.#lengths.get(token.charCodeAt(0)) ?? [];
      if (token && lengths.at(-1) !== token.length) this.#lengths.set(token.charCodeAt(0), [...lengths, token.length]);
      this.#longest ||= token.length;
    }
  }

  /**
   * Yields each added token's id, the sections between the tokens, and undefined where it can pause. It leaves out the
   * end of an open section, where a token may have been cut in two, and the white space that such a token might absorb.
   */
  *split({ text, isStart, isOpen }: Section): Generator<number | Section | undefined, void, undefined> {
    const end = isOpen ? text.length - this.#longest : text.length;
    let [start, left] = [0, false];
    function* upTo(place: number, right: boolean, goesOn: boolean): Work<Section> {
      const part = yield* stripped(text.slice(start, Math.max(place, 0)), left, right);
      return { text: part, isStart: isStart && start === 0, isOpen: goesOn };
    }
    for (let place = 0, steps = 1; place < end; steps++) {
      if (steps % STEP === 0) yield;
      const content = this.#longestAt(text, place);
      const token = content && this.#tokens.get(content);
      if (token) {
        yield yield* upTo(place, token.lstrip, false);
        yield token.id;
        [start, left] = [place + content.length, token.rstrip];
      }
      place += content.length || 1;
    }
    yield yield* upTo(end, isOpen, isOpen);
  }

  #longestAt(text: string, place: number): string {
    const length = this.#lengths
      .get(text.charCodeAt(place))
      ?.find((each) => this.#tokens.has(text.slice(place, place + each)));
    return length ? text.slice(place, place + length) : "";
  }
}
