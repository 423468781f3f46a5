// A text may be megabytes long, so whatever reads a whole one is a generator, which yields wherever it can pause.

export type Work<Result> = Generator<undefined, Result, undefined>;

/** A loop over characters pauses after this many. */
export const STEP = 4096;

export const IS_SPACE = /\p{White_Space}/u;

/** Runs the work to its end, and awaits `pace` at each pause. */
export async function perform<Result>(work: Work<Result>, pace: () => Promise<void>): Promise<Result> {
  for (;;) {
    await pace();
    const step = work.next();
    if (step.done) return step.value;
  }
}

/** Matches a character, if the next neither composes with it nor belongs to its grapheme. */
const BEFORE_BOUNDARY =
  /[^\r\p{Cf}\u{11000}-\u{11fff}\u0d4e](?=[^\p{M}\p{Gr_Ext}\p{Cf}\p{Cs}\p{EMod}\u0e33\u0eb3\u1160-\u11ff\u3131-\u318e\uffa0-\uffdc\u{16d67}])/u;

/** The number of UTF-16 units in the character that starts at `place`. */
export const widthAt = (text: string, place: number) => ((text.codePointAt(place) ?? 0) > 0xffff ? 2 : 1);

/** Applies a change that looks no further than a grapheme, to one part of the text at a time. */
export function* inParts(text: string, change: (part: string) => string): Work<string> {
  let [changed, start] = ["", 0];
  while (text.length - start > 2 * STEP) {
    let end = start + STEP + widthAt(text, start + STEP);
    const found = BEFORE_BOUNDARY.exec(text.slice(end, end + STEP));
    if (found) end += found.index + found[0].length;
    changed += change(text.slice(start, end));
    start = end;
    yield;
  }
  return changed + change(text.slice(start));
}

/** Takes the white space off either end. */
export function* stripped(text: string, left: boolean, right: boolean): Work<string> {
  let [start, end] = [0, text.length];
  for (let steps = 1; start < end; steps++) {
    if (left && IS_SPACE.test(text.charAt(start))) start++;
    else if (right && IS_SPACE.test(text.charAt(end - 1))) end--;
    else break;
    if (steps % STEP === 0) yield;
  }
  return text.slice(start, end);
}
