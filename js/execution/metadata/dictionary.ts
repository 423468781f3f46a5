// Reads the dictionary that Ultralytics' exporters pack with a model, as JSON or as Python prints it.

export interface Dictionary {
  /** The entries whose values are no collections, as text. */
  fields: Map<string, string>;
  /** Its "names", by index. */
  labels: string[] | undefined;
}

/** The names of 21,000 classes take a tenth of this. */
const MOST_DICTIONARY_BYTES = 2 ** 22;

/** A string that lacks its end runs to that of the text, so that no part is scanned twice. */
const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"?|'[^'\\]*(?:\\.[^'\\]*)*'?|[\w.+-]+|[[\](){}:]/gs;

const ESCAPES = /\\(x[\da-f]{2}|u[\da-fA-F]{4}|U00(?:0[\da-f]|10)[\da-f]{4}|.)/g;

function textOf(token: string): string {
  if (!/^["']/.test(token)) return token;
  return token.slice(1, -1).replace(ESCAPES, (_escape, code: string) => {
    if (code.length > 1) return String.fromCodePoint(parseInt(code.slice(1), 16));
    return "\b\f\n\r\t"["bfnrt".indexOf(code)] ?? code;
  });
}

export function isDictionary(file: Uint8Array): boolean {
  return /^\s*\{\s*(["'])\w+\1\s*:/.test(new TextDecoder().decode(file.subarray(0, 256)));
}

function readDictionary(text: string): Dictionary {
  const fields = new Map<string, string>();
  const names = new Map<string, string>();
  const tokens = text.match(TOKENS) ?? [];
  let [depth, field, isList] = [0, "", false];
  tokens.forEach((token, index) => {
    if ("[({".includes(token)) {
      if (++depth === 2) isList = token !== "{";
    } else if ("])}".includes(token)) {
      depth--;
    } else if (tokens[index + 1] === ":") {
      if (depth === 1) field = textOf(token);
    } else if (token !== ":") {
      if (depth === 1) fields.set(field, textOf(token));
      if (depth === 2 && field === "names") {
        names.set(isList ? String(names.size) : textOf(tokens[index - 2] ?? ""), textOf(token));
      }
    }
  });
  const labels = Array.from({ length: names.size }, (_item, index) => names.get(String(index)));
  const isWhole = depth === 0 && labels.length > 0 && labels.every((label) => label !== undefined);
  return { fields, labels: isWhole ? labels : undefined };
}

/** In an ONNX file, each entry of the dictionary is a property. */
export function dictionaryOf(properties: Readonly<Record<string, string>>): Dictionary {
  const { names = "" } = properties;
  const hasLabels = ("stride" in properties || "task" in properties) && names.length <= MOST_DICTIONARY_BYTES;
  const labels = hasLabels ? readDictionary(`{names: ${names}}`).labels : undefined;
  return { fields: new Map(Object.entries(properties)), labels };
}

/** The packed file that has the keys which every version of the exporter writes. Its name has changed over time. */
export function findDictionary(files: Iterable<Uint8Array>): Dictionary | undefined {
  for (const file of files) {
    const dictionary =
      file.length <= MOST_DICTIONARY_BYTES && isDictionary(file) && readDictionary(new TextDecoder().decode(file));
    if (dictionary && dictionary.labels && dictionary.fields.has("stride")) return dictionary;
  }
  return undefined;
}
