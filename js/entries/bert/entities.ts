// Joins a token classifier's tokens into words, and its words into entities.
import type { Entity } from "./types.js";

export interface Labelled {
  label: string;
  score: number;
  start: number;
  end: number;
  /** Whether the token continues a word, if the vocabulary marks that, as WordPiece does with "##". */
  continues: boolean | undefined;
}

/** A letter or digit of a script that puts spaces between words. In the others, each token counts as a word. */
const LETTER = String.raw`(?![\p{scx=Hani}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}])[\p{L}\p{N}\p{M}]`;
const WITHIN_WORD = new RegExp(String.raw`(?<=${LETTER})${LETTER}|\p{M}`, "uy");
const MARKS = /\p{M}{0,32}/uy;

function matchAt(pattern: RegExp, text: string, place: number): string | undefined {
  pattern.lastIndex = place;
  return pattern.exec(text)?.[0];
}

const isBlank = (text: string, { start, end }: Labelled) => text.slice(start, end).trim() === "";

/** Decides from the text whether a token continues the word of the token before it. */
function follows(text: string, before: Labelled, { start }: Labelled): boolean {
  // Several tokens may spell one character.
  if (start < before.end) return true;
  // A space that the vocabulary cannot join to its word is that word's first token.
  if (isBlank(text, before)) return start === before.end && /^ \S/.test(text.slice(start - 1, start + 1));
  return matchAt(WITHIN_WORD, text, start) !== undefined;
}

/** A word has the label of its first token, which is the one that classifiers are trained on. */
function wordsOf(text: string, tokens: readonly Labelled[]): Labelled[] {
  const words: Labelled[] = [];
  tokens.forEach((token, index) => {
    const [word, before] = [words.at(-1), tokens[index - 1]];
    if (word && before && (token.continues ?? follows(text, before, token))) word.end = token.end;
    else words.push({ ...token });
  });
  return words.filter((word) => !isBlank(text, word));
}

/** Offsets may include the space before a word, and leave out an accent that was stripped from its end. */
function entityOf(text: string, label: string, words: readonly Labelled[], limit: number): Entity {
  const [from = 0, to = 0] = [words[0]?.start, words.at(-1)?.end];
  const covered = text.slice(from, Math.max(Math.min(to + (matchAt(MARKS, text, to)?.length ?? 0), limit), to));
  const start = from + covered.length - covered.trimStart().length;
  const score = words.reduce((sum, word) => sum + word.score, 0) / words.length;
  return { label, score, start, end: start + covered.trim().length, text: covered.trim() };
}

/**
 * Reads labels in the schemes IO, BIO, BIOES and BILOU. B begins an entity, E and L end one, and S and U do both. Any
 * other word joins an entity of its type that is still open.
 */
export function entitiesIn(text: string, tokens: readonly Labelled[]): Entity[] {
  const groups: { type: string; words: Labelled[]; isOpen: boolean }[] = [];
  for (const word of wordsOf(text, tokens)) {
    const [, role = "I", type = word.label] = /^([BIESLU])-(.+)$/s.exec(word.label) ?? [];
    const [last, isOpen] = [groups.at(-1), "BI".includes(role)];
    if (last?.isOpen && last.type === type && "IEL".includes(role)) {
      last.words.push(word);
      last.isOpen = isOpen;
    } else groups.push({ type, words: [word], isOpen });
  }
  return groups.flatMap(({ type, words }, index) =>
    type === "O" ? [] : entityOf(text, type, words, groups[index + 1]?.words[0]?.start ?? text.length),
  );
}
