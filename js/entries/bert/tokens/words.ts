// The steps that split a text into words, which tokenizer.json calls pre-tokenizers. No token reaches across two words.
import { unsupported } from "../../shared/errors.js";
import { choose, type Settings } from "../settings.js";
import { type Aligned, inParts, perCharacter, prefixed, slice } from "./aligned.js";
import { literally, matchesIn, readPattern } from "./patterns.js";
import { chooseStep } from "./steps.js";
import { IS_SPACE, STEP } from "./work.js";

/**
 * Splits a text into words, and gives undefined where it can pause. `isStart` says that nothing comes before this text.
 */
export type PreTokenizer = (source: Aligned, isStart: boolean) => Iterable<Aligned | undefined>;

const PUNCTUATION = "\\p{P}!-/:-@\\[-`{-~";
const SPACE = "\\p{White_Space}";
const WORD = "\\p{Alpha}\\p{M}\\p{Nd}\\p{Pc}\\p{Join_C}";

/**
 * Makes a step that gives the matches of a pattern. `describe` builds the pattern from an expression for a run of each
 * class. An engine overflows its stack on a run of millions, so a long run is matched one part at a time.
 */
function matchesOf(classes: string[], describe = (runs: string[]) => runs.join("|")): PreTokenizer {
  const runs = classes.map((each) => `[${each}]{1,${STEP}}`);
  const [pattern, tails] = [new RegExp(describe(runs), "gu"), runs.map((run) => new RegExp(run, "uy"))];
  const matchAt = (expression: RegExp, text: string, place: number) => {
    expression.lastIndex = place;
    return expression.exec(text);
  };
  return function* (source) {
    const { text } = source;
    let match = matchAt(pattern, text, 0);
    while (match) {
      let end = match.index + match[0].length;
      const last = match[0].length < STEP ? undefined : Array.from(match[0].slice(-2)).at(-1);
      const tail = last === undefined ? undefined : tails.find((each) => matchAt(each, last, 0));
      while (tail && matchAt(tail, text, end)) {
        end = tail.lastIndex;
        yield;
      }
      // A run of white space leaves its last character to the word after it.
      if (tail && end < text.length && IS_SPACE.test(text.charAt(end - 1))) end--;
      yield slice(source, match.index, end);
      match = matchAt(pattern, text, end);
    }
  };
}

/** Whether a part joins the one before it, given which of the two are delimiters. */
const BEHAVIORS = new Map(
  Object.entries<(before: boolean, after: boolean) => boolean>({
    Removed: () => false,
    Isolated: () => false,
    MergedWithPrevious: (before, after) => !before && after,
    MergedWithNext: (before, after) => before && !after,
    Contiguous: (before, after) => before === after,
  }),
);

/** Yields the end of each match, and of each stretch between matches. */
function* partsOf(text: string, pattern: RegExp): Generator<[end: number, isMatch: boolean]> {
  let end = 0;
  for (const match of matchesIn(text, pattern)) {
    if (match.index > end) yield [match.index, false];
    end = match.index + match[0].length;
    yield [end, true];
  }
  if (end < text.length) yield [text.length, false];
}

function splitAt(pattern: RegExp, behavior: string, step: Settings): PreTokenizer {
  const joins = choose(BEHAVIORS, behavior, "behavior", step);
  const isInverted = step.flag("invert", false);
  return function* (source) {
    let [start, end, before, count] = [0, 0, false, 0];
    for (const [next, isMatch] of partsOf(source.text, pattern)) {
      const isDelimiter = isMatch !== isInverted;
      if (!joins(before, isDelimiter)) {
        if (end > start) yield slice(source, start, end);
        start = isDelimiter && behavior === "Removed" ? next : end;
      }
      [end, before] = [next, isDelimiter];
      if (++count % STEP === 0) yield;
    }
    if (end > start) yield slice(source, start, end);
  };
}

function byteLevel(step: Settings): PreTokenizer {
  const addsSpace = step.flag("add_prefix_space", true);
  const words = matchesOf(
    [SPACE, "\\p{L}", "\\p{N}", `^${SPACE}\\p{L}\\p{N}`],
    ([spaces = "", ...runs]) => `'(?:[stmd]|re|ve|ll)| ?(?:${runs.join("|")})|${spaces}(?![^${SPACE}])|${spaces}`,
  );
  const split: PreTokenizer = step.flag("use_regex", true) ? words : (text) => [text];
  // A byte that is not printable in Latin-1 is spelled as one of the characters from U+0100 on.
  let unused = 256;
  const letters = Array.from({ length: 256 }, (_, byte) =>
    String.fromCharCode(byte < 33 || (byte > 126 && byte < 161) || byte === 173 ? unused++ : byte),
  );
  const encoder = new TextEncoder();
  const spell = perCharacter((part) => Array.from(encoder.encode(part), (byte) => letters[byte]).join(""));
  return function* (source, isStart) {
    for (const word of split(addsSpace && !source.text.startsWith(" ") ? prefixed(" ", source) : source, isStart))
      yield word && (yield* inParts(word, spell));
  };
}

function metaspace(step: Settings, isAlone: boolean): PreTokenizer {
  const mark = step.string("replacement");
  const scheme = step.string("prepend_scheme", step.flag("add_prefix_space", true) ? "always" : "never");
  // Python decides this by a word's offset in the original text, which is tracked only for `tokenize`.
  if (scheme === "first" && !isAlone)
    throw unsupported(`${step.name}: the prepend_scheme "first" is not supported after another step`);
  const atMarks = splitAt(new RegExp(literally(mark), "gu"), "MergedWithNext", step);
  const split: PreTokenizer = step.flag("split", true) ? atMarks : (text) => [text];
  const markSpaces = perCharacter((part) => part.replaceAll(" ", () => mark));
  return function* (source, isStart) {
    const marked = yield* inParts(source, markSpaces);
    const prepends = (scheme === "always" || (scheme === "first" && isStart)) && !marked.text.startsWith(mark);
    yield* split(prepends ? prefixed(mark, marked) : marked, isStart);
  };
}

function sequence(step: Settings, isAlone: boolean): PreTokenizer {
  const steps = step.children("pretokenizers").map((each, index) => readPreTokenizer(each, isAlone && index === 0));
  return steps.reduce(
    (first, second) =>
      function* (text, isStart) {
        for (const word of first(text, isStart)) yield* word === undefined ? [word] : second(word, isStart);
      },
    (text) => [text],
  );
}

const PRE_TOKENIZERS = new Map(
  Object.entries<(step: Settings, isAlone: boolean) => PreTokenizer>({
    BertPreTokenizer: () => matchesOf([`^${SPACE}${PUNCTUATION}`], ([run = ""]) => `${run}|[${PUNCTUATION}]`),
    ByteLevel: byteLevel,
    Digits: (step) => splitAt(/\p{N}/gu, step.flag("individual_digits", false) ? "Isolated" : "Contiguous", step),
    FixedLength: (step) => splitAt(new RegExp(`.{1,${step.whole("length", 1, 5)}}`, "gsu"), "Isolated", step),
    Metaspace: metaspace,
    Punctuation: (step) => splitAt(new RegExp(`[${PUNCTUATION}]`, "gu"), step.string("behavior", "Isolated"), step),
    Sequence: sequence,
    Split: (step) => splitAt(readPattern(step), step.string("behavior"), step),
    Whitespace: () => matchesOf([WORD, `^${WORD}${SPACE}`]),
    WhitespaceSplit: () => matchesOf([`^${SPACE}`]),
  }),
);

/** `isAlone` says that no step has changed or split the text yet. */
export function readPreTokenizer(step: Settings, isAlone: boolean): PreTokenizer {
  return chooseStep(PRE_TOKENIZERS, step, "pre-tokenizer")(step, isAlone);
}
