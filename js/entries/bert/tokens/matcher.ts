// Finds the added tokens in a text.
import { type Aligned, slice } from "./aligned.js";
import { endOfSpace, startOfSpace, STEP } from "./work.js";

export interface Sought {
  id: number;
  /** Whether the token absorbs the white space before it, and the white space after it. */
  lstrip: boolean;
  rstrip: boolean;
}

/** An added token, with the white space that it absorbed. */
export interface Match extends Aligned {
  id: number;
}

export const isMatch = (part: Aligned): part is Match => "id" in part;

export interface Section extends Aligned {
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
   * Yields each added token, the sections between the tokens, and undefined where it can pause. It leaves out the
   * end of an open section, where a token may have been cut in two, and the white space that such a token might absorb.
   */
  *split(whole: Section): Generator<Match | Section | undefined, void, undefined> {
    const { text, isStart, isOpen } = whole;
    const end = isOpen ? Math.max(text.length - this.#longest, 0) : text.length;
    let start = 0;
    const upTo = (place: number, goesOn: boolean): Section => {
      const part = slice(whole, start, place);
      return { text: part.text, origins: part.origins, isStart: isStart && start === 0, isOpen: goesOn };
    };
    for (let place = 0, steps = 1; place < end; steps++) {
      if (steps % STEP === 0) yield;
      const content = this.#longestAt(text, place);
      const token = content && this.#tokens.get(content);
      if (token) {
        const from = token.lstrip ? yield* startOfSpace(text, place, start) : place;
        yield upTo(from, false);
        const after = place + content.length;
        start = token.rstrip ? yield* endOfSpace(text, Math.max(after, start)) : after;
        yield { ...slice(whole, from, start), id: token.id };
      }
      place += content.length || 1;
    }
    yield upTo(isOpen ? yield* startOfSpace(text, end, start) : end, isOpen);
  }

  #longestAt(text: string, place: number): string {
    const length = this.#lengths
      .get(text.charCodeAt(place))
      ?.find((each) => this.#tokens.has(text.slice(place, place + each)));
    return length ? text.slice(place, place + length) : "";
  }
}
