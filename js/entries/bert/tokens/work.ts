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

/** The number of UTF-16 units in the character that starts at `place`. */
export const widthAt = (text: string, place: number) => ((text.codePointAt(place) ?? 0) > 0xffff ? 2 : 1);

/** Gives the end of the white space that starts at `start`. */
export function* endOfSpace(text: string, start: number): Work<number> {
  let end = start;
  while (IS_SPACE.test(text.charAt(end))) if (++end % STEP === 0) yield;
  return end;
}

/** Gives the start of the white space that ends at `end`, but no less than `least`. */
export function* startOfSpace(text: string, end: number, least: number): Work<number> {
  let start = end;
  while (start > least && IS_SPACE.test(text.charAt(start - 1))) if (--start % STEP === 0) yield;
  return start;
}
