// The patterns of tokenizer.json, which are plain strings or Oniguruma's regular expressions.
import { quoted } from "../../../errors.js";
import { unsupported } from "../../shared/errors.js";
import type { Settings } from "../settings.js";
import { widthAt } from "./work.js";

const ESCAPES: Readonly<Record<string, string>> = {
  s: "\\p{White_Space}",
  S: "\\P{White_Space}",
  d: "\\p{Nd}",
  D: "\\P{Nd}",
};
const WORD = "\\p{Alpha}\\p{M}\\p{Nd}\\p{Pc}";
/** Outside brackets, Oniguruma counts the digits and fractions of Latin-1 as parts of a word too. */
const WORD_ALONE = `${WORD}²³¹¼-¾`;
const ALONE: Readonly<Record<string, string>> = {
  ".": "[^\\n]",
  "^": "(?<![^\\n])(?!(?<=\\n)$)",
  $: "(?![^\\n])",
  "\\A": "^",
  "\\z": "$",
  "\\w": `[${WORD_ALONE}]`,
  "\\W": `[^${WORD_ALONE}]`,
};

export const literally = (text: string) =>
  text.replace(/[^]/gu, (each) => `\\u{${(each.codePointAt(0) ?? 0).toString(16)}}`);

function translateEscape(escape: string): string {
  const rest = escape.slice(1);
  if (/^[\W_]/.test(rest)) return literally(rest);
  if (/^[pPrntfu]/.test(rest)) return escape;
  const translated = rest === "x{" ? "\\u{" : ESCAPES[rest];
  if (!translated) throw new SyntaxError("JavaScript reads this escape otherwise");
  return translated;
}

function translateClass(source: string): string {
  if (/.\[|&&|^\[\^?\]/s.test(source.replace(/\\./gs, "_"))) throw new SyntaxError("JavaScript has no such class");
  return source.replace(/\\x\{|\\./gsu, (escape) => (escape === "\\w" ? WORD : translateEscape(escape)));
}

function translate(source: string): string {
  const anyCase = (letter: string) => `[${letter}${letter.toUpperCase()}${{ s: "ſ", k: "\u212a" }[letter] ?? ""}]`;
  return source
    .replace(/\(\?i:(['|a-z]+)\)/g, (_, words: string) => `(?:${words.replace(/[a-z]/g, anyCase)})`)
    .replace(/\[(?:\\.|[^\]])*\]|\\x\{|\\.|[.^$]/gsu, (part) => {
      return ALONE[part] ?? (part.startsWith("[") ? translateClass(part) : translateEscape(part));
    });
}

/** Reads the `pattern` of a step. */
export function readPattern(step: Settings): RegExp {
  const pattern = step.child("pattern");
  if (pattern.has("String")) return new RegExp(literally(pattern.string("String")), "gu");
  const source = pattern.string("Regex");
  try {
    return new RegExp(translate(source), "gu");
  } catch {
    throw unsupported(`${step.name}: the regular expression ${quoted(source)} is not supported`);
  }
}

/** V8 can find an empty match between the halves of a surrogate pair. This leaves those out. */
export function* matchesIn(text: string, pattern: RegExp): Generator<RegExpExecArray> {
  for (const match of text.matchAll(pattern)) if (widthAt(text, match.index - 1) === 1) yield match;
}

/**
 * Whether every pattern in a step matches only one character, or a run of one class, and so needs no further context.
 */
export function looksNoFurther(step: Settings): boolean {
  const pattern = step.child("pattern");
  return (
    pattern.string("String", "").length < 2 &&
    /^(\\?.|\[[^\]]*\])(\+|\{\d,\})?$/su.test(pattern.string("Regex", " ")) &&
    [...step.children("normalizers"), ...step.children("pretokenizers")].every(looksNoFurther)
  );
}
