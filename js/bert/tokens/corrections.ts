// Where Hugging Face's tokenizers in JavaScript cut text otherwise than those in Python, which the models learnt with.
import { type Tokenizer, WhitespacePreTokenizer, WhitespaceSplitPreTokenizer } from "@huggingface/tokenizers";
import { strip } from "../../text.js";
import { sentencePieceNormalizer } from "./charsmap.js";

/** A stage of the library's, as far as it is changed here. */
interface Stage {
  config?: Record<string, unknown>;
  normalizers?: (Stage | null)[];
  tokenizers?: (Stage | null)[];
  normalize?: (text: string) => string;
  pre_tokenize_text?: (text: string) => string[];
  pattern?: RegExp | null;
}

const RARE_IDEOGRAPHS = /[\u{20000}-\u{2a6df}\u{2a700}-\u{2b81f}\u{2b920}-\u{2ceaf}\u{2f800}-\u{2fa1f}]/gu;

/** JavaScript's own `\w` knows only ASCII. */
const WORDS = [
  [WhitespaceSplitPreTokenizer, /\P{White_Space}+/gu],
  [
    WhitespacePreTokenizer,
    /[\p{Alpha}\p{M}\p{Nd}\p{Pc}\p{Join_C}]+|[^\p{Alpha}\p{M}\p{Nd}\p{Pc}\p{Join_C}\p{White_Space}]+/gu,
  ],
] as const;

function correct(stage: Stage | null): void {
  if (!stage) return;
  (stage.normalizers ?? stage.tokenizers)?.forEach(correct);
  const {
    type,
    lowercase,
    handle_chinese_chars: spacesIdeographs,
    precompiled_charsmap: charsmap,
  } = stage.config ?? {};
  const prepare = (change: (text: string) => string) => {
    const normalize = stage.normalize?.bind(stage);
    stage.normalize = (text) => normalize?.(change(text)) ?? text;
  };
  // JavaScript gives a sigma another small form at the end of a word.
  if (type === "Lowercase" || lowercase) prepare((text) => text.replaceAll("Σ", "σ"));
  // The library looks at UTF-16's units, and so misses those that take two.
  if (spacesIdeographs) prepare((text) => text.replace(RARE_IDEOGRAPHS, " $& "));
  // The library has NFKC stand in for the table.
  if (typeof charsmap === "string" && charsmap) stage.normalize = sentencePieceNormalizer(charsmap);
  // JavaScript's white space has the byte-order mark, and lacks U+0085.
  const sides = { left: stage.config?.strip_left === true, right: stage.config?.strip_right === true };
  if (type === "Strip") stage.normalize = (text) => strip(text, /\p{White_Space}/u, sides);
  if (type === "ByteLevel" && stage.pattern) {
    const source = stage.pattern.source.replaceAll("\\s", "\\p{White_Space}").replaceAll("\\S", "\\P{White_Space}");
    stage.pattern = new RegExp(source, "gu");
  }
  const words = WORDS.find(([kind]) => stage instanceof kind)?.[1];
  if (words) stage.pre_tokenize_text = (text) => text.match(words) ?? [];
}

export function correctTokenizer({ normalizer, pre_tokenizer }: Tokenizer): void {
  for (const stage of [normalizer, pre_tokenizer]) correct(stage as Stage | null);
}
