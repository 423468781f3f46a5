// The steps that rewrite a text before it is split into words, under their names in tokenizer.json.
import { badInput } from "../../shared/errors.js";
import type { Settings } from "../settings.js";
import { sentencePieceNormalizer } from "./charsmap.js";
import { readPattern } from "./patterns.js";
import { chooseStep } from "./steps.js";
import { inParts, STEP, stripped, type Work } from "./work.js";

export type Normalizer = (text: string) => Work<string>;

const IDEOGRAPHS =
  /[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\u{20000}-\u{2a6df}\u{2a700}-\u{2b81f}\u{2b920}-\u{2ceaf}\u{2f800}-\u{2fa1f}]/gu;

/** `inParts` can find the end of a run of marks that is no longer than this. */
const MOST_MARKS = STEP / 4;

const locally =
  (change: (text: string) => string): Normalizer =>
  (text) =>
    inParts(text, change);

/** JavaScript lowercases a sigma at the end of a word to its final form, and Python's tokenizers do not. */
const lowerCase = (text: string) => text.replaceAll("Σ", "σ").toLowerCase();

function bert(step: Settings): Normalizer {
  const cleans = step.flag("clean_text", true);
  const spacesIdeographs = step.flag("handle_chinese_chars", true);
  const lowersCase = step.flag("lowercase", true);
  const stripsAccents = step.flag("strip_accents", lowersCase);
  return locally((text) => {
    if (cleans) text = text.replace(/(?![\t\n\r])[\p{Cc}\p{Cf}\p{Co}\p{Cs}\ufffd]/gu, "").replace(/\s/g, " ");
    if (spacesIdeographs) text = text.replace(IDEOGRAPHS, " $& ");
    if (stripsAccents) text = text.normalize("NFD").replace(/\p{Mn}/gu, "");
    return lowersCase ? lowerCase(text) : text;
  });
}

/** A run of combining marks is sorted as a whole, which takes an engine quadratic time and cannot be done in parts. */
function unicode(step: Settings): Normalizer {
  const form = step.string("type");
  return locally((text) => {
    if (text.match(/[\p{M}\uff9e\uff9f]+/gu)?.some((marks) => marks.length > MOST_MARKS))
      throw badInput(`The tokenizer's ${form} takes no run of more than ${MOST_MARKS} combining marks`);
    return text.normalize(form);
  });
}

function replace(step: Settings): Normalizer {
  const [pattern, content] = [readPattern(step), step.string("content")];
  return function* (text) {
    let [changed, end, count] = ["", 0, 0];
    for (const match of text.matchAll(pattern)) {
      changed += text.slice(end, match.index) + content;
      end = match.index + match[0].length;
      if (++count % STEP === 0) yield;
    }
    return changed + text.slice(end);
  };
}

const NORMALIZERS = new Map(
  Object.entries<(step: Settings) => Normalizer>({
    BertNormalizer: bert,
    Lowercase: () => locally(lowerCase),
    NFC: unicode,
    NFD: unicode,
    NFKC: unicode,
    NFKD: unicode,
    Precompiled(step) {
      const table = step.string("precompiled_charsmap", "");
      return locally(table ? sentencePieceNormalizer(table) : String);
    },
    Prepend(step) {
      const start = step.string("prepend");
      // eslint-disable-next-line require-yield -- it needs no pause
      return function* (text) {
        return text && start + text;
      };
    },
    Replace: replace,
    Sequence(step) {
      const steps = step.children("normalizers").map(readNormalizer);
      return function* (text) {
        for (const normalize of steps) text = yield* normalize(text);
        return text;
      };
    },
    Strip(step) {
      const [left, right] = [step.flag("strip_left", true), step.flag("strip_right", true)];
      return (text) => stripped(text, left, right);
    },
    StripAccents: () => locally((text) => text.replace(/\p{M}/gu, "")),
  }),
);

export function readNormalizer(step: Settings): Normalizer {
  return chooseStep(NORMALIZERS, step, "normalizer")(step);
}
