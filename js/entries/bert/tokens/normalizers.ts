// The steps that rewrite a text before it is split into words, under their names in tokenizer.json.
import { badInput } from "../../shared/errors.js";
import type { Settings } from "../settings.js";
import {
  type Aligned,
  append,
  appendFor,
  type Change,
  type Edit,
  edited,
  emptied,
  inParts,
  perCharacter,
  prefixed,
  slice,
} from "./aligned.js";
import { sentencePieceNormalizer } from "./charsmap.js";
import { matchesIn, readPattern } from "./patterns.js";
import { chooseStep } from "./steps.js";
import { endOfSpace, startOfSpace, STEP, type Work } from "./work.js";

export type Normalizer = (source: Aligned) => Work<Aligned>;

const IDEOGRAPHS =
  /[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\u{20000}-\u{2a6df}\u{2a700}-\u{2b81f}\u{2b920}-\u{2ceaf}\u{2f800}-\u{2fa1f}]/gu;

/** `inParts` can find the end of a run of marks that is no longer than this. */
const MOST_MARKS = STEP / 4;

const locally =
  (...changes: Change[]): Normalizer =>
  (source) =>
    inParts(source, (part) => changes.reduce((changed, change) => change(changed), part));

/** JavaScript lowercases a sigma at the end of a word to its final form, and Python's tokenizers do not. */
const lowerCase = (text: string) => text.replaceAll("Σ", "σ").toLowerCase();

/**
 * Gives the edits that lead to a normal form. A character of the source is taken by whichever character of the result
 * holds the first piece of its decomposition. Sorting marks and composing them keep equal pieces in their order.
 */
function* editsBetween(source: string, result: string, form: string): Generator<Edit> {
  const piecesOf = (character: string) => Array.from(character.normalize(form.replace("C", "D")));
  const firsts = new Map<string, number[]>();
  for (const character of source) {
    piecesOf(character).forEach((piece, index) => {
      if (!firsts.has(piece)) firsts.set(piece, []);
      firsts.get(piece)?.push(index === 0 ? 1 : 0);
    });
  }
  for (const character of result)
    yield [character, piecesOf(character).reduce((taken, piece) => taken + (firsts.get(piece)?.shift() ?? 0), 0)];
}

function normalForm(form: string): Change {
  return (part) => {
    const text = part.text.normalize(form);
    if (!part.origins || text === part.text) return { text, origins: part.origins };
    return edited(part, editsBetween(part.text, text, form));
  };
}

function bert(step: Settings): Normalizer {
  const lowersCase = step.flag("lowercase", true);
  const clean = (text: string) =>
    text.replace(/(?![\t\n\r])[\p{Cc}\p{Cf}\p{Co}\p{Cs}\ufffd]/gu, "").replace(/\s/g, " ");
  const changes = [
    step.flag("clean_text", true) && perCharacter(clean),
    step.flag("handle_chinese_chars", true) && perCharacter((text) => text.replace(IDEOGRAPHS, " $& ")),
    step.flag("strip_accents", lowersCase) && [normalForm("NFD"), perCharacter((text) => text.replace(/\p{Mn}/gu, ""))],
    lowersCase && perCharacter(lowerCase),
  ];
  return locally(...changes.flat().filter((change) => change !== false));
}

/** A run of combining marks is sorted as a whole, which takes an engine quadratic time and cannot be done in parts. */
function unicode(step: Settings): Normalizer {
  const form = step.string("type");
  const normalize = normalForm(form);
  return locally((part) => {
    if (part.text.match(/[\p{M}\uff9e\uff9f]+/gu)?.some((marks) => marks.length > MOST_MARKS))
      throw badInput(`The tokenizer's ${form} takes no run of more than ${MOST_MARKS} combining marks`);
    return normalize(part);
  });
}

/** A replacement stands for the last character of its match. */
function replace(step: Settings): Normalizer {
  const [pattern, content] = [readPattern(step), step.string("content")];
  return function* (source) {
    const changed = emptied(source);
    let [end, count] = [0, 0];
    for (const match of matchesIn(source.text, pattern)) {
      append(changed, slice(source, end, match.index));
      end = match.index + match[0].length;
      appendFor(changed, content, source, end - 1);
      if (++count % STEP === 0) yield;
    }
    append(changed, slice(source, end));
    return changed;
  };
}

const NORMALIZERS = new Map(
  Object.entries<(step: Settings) => Normalizer>({
    BertNormalizer: bert,
    Lowercase: () => locally(perCharacter(lowerCase)),
    NFC: unicode,
    NFD: unicode,
    NFKC: unicode,
    NFKD: unicode,
    Precompiled(step) {
      const table = step.string("precompiled_charsmap", "");
      return table ? locally(sentencePieceNormalizer(table)) : locally();
    },
    Prepend(step) {
      const start = step.string("prepend");
      // eslint-disable-next-line require-yield -- it needs no pause
      return function* (source) {
        return source.text ? prefixed(start, source) : source;
      };
    },
    Replace: replace,
    Sequence(step) {
      const steps = step.children("normalizers").map(readNormalizer);
      return function* (source) {
        for (const normalize of steps) source = yield* normalize(source);
        return source;
      };
    },
    Strip(step) {
      const [left, right] = [step.flag("strip_left", true), step.flag("strip_right", true)];
      return function* (source) {
        const { text } = source;
        const start = left ? yield* endOfSpace(text, 0) : 0;
        return slice(source, start, right ? yield* startOfSpace(text, text.length, start) : text.length);
      };
    },
    StripAccents: () => locally(perCharacter((text) => text.replace(/\p{M}/gu, ""))),
  }),
);

export function readNormalizer(step: Settings): Normalizer {
  return chooseStep(NORMALIZERS, step, "normalizer")(step);
}
