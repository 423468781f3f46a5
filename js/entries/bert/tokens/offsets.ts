// A post-processor may take the spaces at the ends of a token out of its offsets.
import type { Settings } from "../settings.js";
import { widthAt } from "./work.js";

/** A token, with the range of the original text that it stands for. */
export interface Located {
  id: number;
  start: number;
  end: number;
  /** For an added token, the text that it matched, with any white space that it absorbed. */
  matched?: string;
}

export interface Trim {
  /** Whether one space at the start of the text is taken for a prefix space, and so is left alone. */
  hasPrefixSpace: boolean;
}

/** Gives a trim for each of the post-processors that ask for one. */
export function readTrims(step: Settings): Trim[] {
  if (step.all.type === "Sequence") return step.children("processors").flatMap(readTrims);
  const trims = ["ByteLevel", "RobertaProcessing"].includes(step.string("type", "")) && step.flag("trim_offsets", true);
  return trims ? [{ hasPrefixSpace: step.flag("add_prefix_space", true) }] : [];
}

/** The byte-level alphabet spells a space as "Ġ". The lookbehind keeps the time linear. */
const LEADING = /^[Ġ\p{White_Space}]*/u;
const TRAILING = /(?<![Ġ\p{White_Space}])[Ġ\p{White_Space}]*$/u;

/** Narrows a token's range by as many characters as its spelling has spaces at each end. */
export function trim(token: Located, spelling: string, isFirst: boolean, text: string, { hasPrefixSpace }: Trim): void {
  let [leading = 0, trailing = 0] = [LEADING, TRAILING].map((spaces) => spaces.exec(spelling)?.[0].length);
  if (hasPrefixSpace && leading === 1 && (isFirst || token.start === 0)) leading = 0;
  for (; leading > 0 && token.start < token.end; leading--) token.start += widthAt(text, token.start);
  if (trailing > token.end) return;
  for (; trailing > 0 && token.start < token.end; trailing--) token.end -= widthAt(text, token.end - 2);
}
