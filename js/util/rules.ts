// Checks an object of options against a table. Each entry point has its own tables, and throws the error itself.
import { quoted } from "../errors.js";
import { describeValue, kindOf } from "./values.js";

/** What an option must be, in words and as a test. */
export type Rule = readonly [expected: string, accepts: (value: unknown) => boolean];
export type Rules<Options> = Record<keyof Options, Rule>;

export function oneOf(...choices: string[]): Rule {
  return [`one of ${quoted(...choices)}`, (value) => choices.includes(value as string)];
}

export function isWholeNumber(value: unknown, least: number, most: number): boolean {
  return Number.isInteger(value) && (value as number) >= least && (value as number) <= most;
}

export function isListOf(value: unknown, accepts: (item: unknown) => boolean, lengths?: number[]): value is unknown[] {
  return Array.isArray(value) && (lengths?.includes(value.length) ?? true) && Array.from(value).every(accepts);
}

export function atLeast(least: number): Rule {
  return [`a whole number from ${least} up`, (value) => value === Infinity || isWholeNumber(value, least, Infinity)];
}

export const MAX_THREADS = 64;

export const threads: Rule = [
  `"auto" or a whole number from 1 to ${MAX_THREADS}`,
  (value) => value === "auto" || isWholeNumber(value, 1, MAX_THREADS),
];
export const name: Rule = ["a string", (value) => typeof value === "string"];
export const flag: Rule = ["true or false", (value) => typeof value === "boolean"];
export const score: Rule = ["a number", (value) => typeof value === "number" && !Number.isNaN(value)];
export const labels: Rule = ["an array of strings", (value) => isListOf(value, name[1])];
export const callback: Rule = ["a function", (value) => typeof value === "function"];
export const cache: Rule = [
  "true, false or the path of a folder",
  (value) => typeof value === "boolean" || (typeof value === "string" && value !== ""),
];
export const signal: Rule = ["an AbortSignal", (value) => kindOf(value) === "AbortSignal"];

/** Takes an object whose values all pass a test. */
export function recordOf(expected: string, accepts: (value: unknown) => boolean): Rule {
  return [expected, (value) => kindOf(value) === "Object" && Object.values(value as object).every(accepts)];
}

/** `least` is -1 where a size may be dynamic. */
export function shapes(least: number): Rule {
  return recordOf(
    `an object with a list of sizes for each input, as in { image: [${least || 1}, 224, 224, 3] }`,
    (shape) => Array.isArray(shape) && Array.from(shape).every((size) => isWholeNumber(size, least, 2 ** 31 - 1)),
  );
}

export const externalData = recordOf(
  "an object with a URL, a path, bytes, a Blob or a Response for each file",
  (source) =>
    ArrayBuffer.isView(source) || /^(String|URL|(Shared)?ArrayBuffer|Blob|File|Response)$/.test(kindOf(source)),
);

function describeOption(value: unknown): string {
  return Array.isArray(value) && value.length <= 8 ? `[${value.map(describeValue).join(", ")}]` : describeValue(value);
}

/** Names the first unknown option or wrong value, if there is one. An option that is `undefined` counts as absent. */
export function problemWith<Options extends object>(options: Options, rules: Rules<Options>): string | undefined {
  if (kindOf(options) !== "Object") return `the options must be an object, not ${describeValue(options)}`;
  for (const key of Object.keys(options)) {
    const value: unknown = options[key as keyof Options];
    if (!Object.hasOwn(rules, key)) {
      return `there is no option ${quoted(key)}. The options are ${quoted(...Object.keys(rules))}`;
    }
    const [expected, accepts] = rules[key as keyof Options];
    if (value !== undefined && !accepts(value)) {
      return `the option ${quoted(key)} must be ${expected}, not ${describeOption(value)}`;
    }
  }
  return undefined;
}
