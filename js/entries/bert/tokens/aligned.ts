// A text on its way through the tokenizer's steps, which can remember where each of its characters came from.
import { STEP, widthAt, type Work } from "./work.js";

export interface Aligned {
  text: string;
  /**
   * For each UTF-16 unit, the index of the character of the original text that it stands for, or `~index` if it was
   * inserted before that character. This is kept only when offsets are wanted.
   */
  origins: number[] | undefined;
}

export type Range = [start: number, end: number];

/** A rewriting that looks no further than a grapheme. */
export type Change = (part: Aligned) => Aligned;

/** What is written, and how many characters of the source that replaces. */
export type Edit = [written: string, taken: number];

/** Starts to track a text. */
export function* tracked(text: string): Work<Aligned> {
  const origins: number[] = [];
  for (let place = 0; place < text.length; place++)
    if (origins.push(widthAt(text, place - 1) === 2 ? place - 1 : place) % STEP === 0) yield;
  return { text, origins };
}

/** Gives the range of the original text that a range of `part` stands for. */
export function rangeIn(original: string, { origins = [] }: Aligned, [start, end]: Range): Range {
  const [first = 0, last = 0] = [origins[start], origins[end - 1]];
  return [first < 0 ? ~first : first, last < 0 ? ~last : last + widthAt(original, last)];
}

export function slice({ text, origins }: Aligned, start: number, end?: number): Aligned {
  return { text: text.slice(start, end), origins: origins?.slice(start, end) };
}

export const emptied = (source: Aligned) => slice(source, 0, 0);

export function append(target: Aligned, { text, origins = [] }: Aligned): void {
  target.text += text;
  for (const origin of origins) target.origins?.push(origin);
}

/** Appends a text that stands for the character at `place` in `source`. At -1, it goes before the first. */
export function appendFor(target: Aligned, text: string, source: Aligned, place: number): void {
  target.text += text;
  if (!source.origins) return;
  const first = source.origins[0] ?? 0;
  const origin = source.origins[place] ?? Math.min(first, ~first);
  for (let left = text.length; left > 0; left--) target.origins?.push(origin);
}

/** What is put before a text counts as a part of its first character. */
export function prefixed(start: string, source: Aligned): Aligned {
  const result = emptied(source);
  appendFor(result, start, source, 0);
  append(result, source);
  return result;
}

/** What an edit writes stands for the first character that it takes, or if it takes none, for the one before. */
export function edited(source: Aligned, edits: Iterable<Edit>): Aligned {
  const result = emptied(source);
  let place = 0;
  for (const [written, taken] of edits) {
    appendFor(result, written, source, taken > 0 ? place : place - 1);
    for (let left = taken; left > 0; left--) place += widthAt(source.text, place);
  }
  return result;
}

/** Makes a change of a function that rewrites each character of a text regardless of the others. */
export function perCharacter(rewrite: (text: string) => string): Change {
  return (part) => {
    const text = rewrite(part.text);
    if (!part.origins || text === part.text) return { text, origins: part.origins };
    const edits = Array.from(part.text, (character): Edit => [rewrite(character), 1]);
    return edited(part, edits);
  };
}

/** Matches a character, if the next neither composes with it nor belongs to its grapheme. */
const BEFORE_BOUNDARY =
  /[^\r\p{Cf}\u{11000}-\u{11fff}\u0d4e](?=[^\p{M}\p{Gr_Ext}\p{Cf}\p{Cs}\p{EMod}\u0e33\u0eb3\u1160-\u11ff\u3131-\u318e\uffa0-\uffdc\u{16d67}])/u;

/** Applies a change to one part of the text at a time. */
export function* inParts(source: Aligned, change: Change): Work<Aligned> {
  const { text } = source;
  if (text.length <= 2 * STEP) return change(source);
  const changed = emptied(source);
  let start = 0;
  while (text.length - start > 2 * STEP) {
    let end = start + STEP + widthAt(text, start + STEP);
    const found = BEFORE_BOUNDARY.exec(text.slice(end, end + STEP));
    if (found) end += found.index + found[0].length;
    append(changed, change(slice(source, start, end)));
    start = end;
    yield;
  }
  append(changed, change(slice(source, start)));
  return changed;
}
