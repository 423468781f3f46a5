// SentencePiece's precompiled character map. It holds the size of a trie in four bytes, the trie as a double array, and
// then the replacements, each ended by a zero.
import { type Change, type Edit, edited } from "./aligned.js";

const WINDOW = 256;

/** A grapheme that has several characters, and is short enough to be looked up whole, contains one of these. */
const JOINERS = /[\r\p{M}\p{Gr_Ext}\p{Cf}\p{EMod}\u{11000}-\u{11fff}\u0d4e\u0e33\u0eb3]/u;

/**
 * V8 copies the whole text for each segment, so the text is segmented one window at a time. The last grapheme of a
 * window may continue in the next.
 */
function* graphemesOf(text: string, segmenter: Intl.Segmenter): Generator<string> {
  for (let start = 0; start < text.length;) {
    const splitsPair = (text.codePointAt(start + WINDOW - 1) ?? 0) > 0xffff;
    const segments = [...segmenter.segment(text.slice(start, start + WINDOW + Number(splitsPair)))];
    if (start + WINDOW < text.length && segments.length > 1) segments.pop();
    for (const { segment } of segments) {
      start += segment.length;
      yield segment;
    }
  }
}

/** Pairs the characters of each replacement with those that it replaces, in order. The last edit takes any that are left. */
function editsOf(replaced: Iterable<[source: string, replacement: string]>): Edit[] {
  // Python lacks this first edit, so a character that is dropped from the start of a text shifts all of its offsets.
  let last: Edit = ["", 0];
  const edits = [last];
  for (const [source, replacement] of replaced) {
    let left = Array.from(source).length;
    for (const character of replacement) edits.push((last = [character, left-- > 0 ? 1 : 0]));
    last[1] += Math.max(left, 0);
  }
  return edits;
}

export function sentencePieceNormalizer(base64: string): Change {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const size = new DataView(bytes.buffer).getUint32(0, true);
  const units = new Uint32Array(bytes.buffer, 4, size / 4);
  const replacements = bytes.subarray(4 + size);
  const [encoder, decoder] = [new TextEncoder(), new TextDecoder("utf-8", { ignoreBOM: true })];
  const segmenter = new Intl.Segmenter("en");
  const offsetOf = (unit: number) => (unit >>> 10) << (unit & 0x200 ? 8 : 0);

  /** Gives the replacement of the shortest key in the trie that the text starts with. */
  const replacementOf = (key: Uint8Array): string | undefined => {
    let place = offsetOf(units[0] ?? 0);
    for (const byte of key) {
      const unit = units[(place ^= byte)] ?? -1;
      if (byte === 0 || (unit & 0x800000ff) !== byte) break;
      place ^= offsetOf(unit);
      if (!(unit & 0x100)) continue;
      const start = (units[place] ?? 0) & 0x7fffffff;
      return decoder.decode(replacements.subarray(start, replacements.indexOf(0, start)));
    }
    return undefined;
  };

  const known = new Map<string, string>();
  const replaceCharacter = (character: string) => {
    let replacement = known.get(character);
    if (replacement === undefined) {
      replacement = replacementOf(encoder.encode(character)) ?? character;
      if (character.length === 1) known.set(character, replacement);
    }
    return replacement;
  };
  const replaceWhole = (grapheme: string) => {
    const key = grapheme.length > 1 && encoder.encode(grapheme);
    return key && key.length < 6 ? replacementOf(key) : undefined;
  };
  function* replacementsIn(text: string): Generator<[source: string, replacement: string]> {
    for (const grapheme of JOINERS.test(text) ? graphemesOf(text, segmenter) : text) {
      const whole = replaceWhole(grapheme);
      if (whole !== undefined) yield [grapheme, whole];
      else for (const character of grapheme) yield [character, replaceCharacter(character)];
    }
  }
  return (part) => {
    const { text, origins } = part;
    if (origins) return edited(part, editsOf(replacementsIn(text)));
    const replaced = JOINERS.test(text)
      ? Array.from(replacementsIn(text), ([, replacement]) => replacement)
      : Array.from(text, replaceCharacter);
    return { text: replaced.join(""), origins };
  };
}
