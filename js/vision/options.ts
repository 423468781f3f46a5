import { describeValue, kindOf } from "../values.js";
import { badOption, quoted } from "./errors.js";
import type { ClassifyOptions, ImageOptions } from "./types.js";

/** What an option must be, in words and as a test. */
type Rule = readonly [expected: string, accepts: (value: unknown) => boolean];
type Rules<Options> = Record<keyof Options, Rule>;

function oneOf(...choices: string[]): Rule {
  return [`one of ${quoted(...choices)}`, (value) => choices.includes(value as string)];
}

function isListOf(value: unknown, accepts: (item: unknown) => boolean, lengths?: number[]): value is unknown[] {
  return Array.isArray(value) && (lengths?.includes(value.length) ?? true) && Array.from(value).every(accepts);
}

const isString = (value: unknown) => typeof value === "string";
const isLevel = (value: unknown) => typeof value === "number" && value >= 0 && value <= 255;
const isDivisor = (value: unknown) => Number.isFinite(value) && value !== 0;

export const IMAGE_RULES: Rules<ImageOptions> = {
  range: ["two different numbers, [low, high]", (value) => isListOf(value, Number.isFinite, [2]) && value[0] !== value[1]],
  mean: ["a number, or one for each channel", (value) => isListOf([value].flat(), Number.isFinite, [1, 3, 4])],
  std: ["a number other than 0, or one for each channel", (value) => isListOf([value].flat(), isDivisor, [1, 3, 4])],
  fit: oneOf("stretch", "letterbox"),
  background: ["a number from 0 to 255, or three of them", (value) => isLevel(value) || isListOf(value, isLevel, [3])],
  layout: oneOf("nhwc", "nchw"),
};

export const CLASSIFY_RULES: Rules<ClassifyOptions> = {
  ...IMAGE_RULES,
  top: ["a whole number from 1 up", (value) => value === Infinity || (Number.isInteger(value) && Number(value) >= 1)],
  signature: ["a string", isString],
  output: ["a string", isString],
  labels: ["an array of strings", (value) => isListOf(value, isString)],
  signal: ["an AbortSignal", (value) => kindOf(value) === "AbortSignal"],
};

function describeOption(value: unknown): string {
  return Array.isArray(value) && value.length <= 8 ? `[${value.map(describeValue).join(", ")}]` : describeValue(value);
}

/** Throws for an unknown option, or a wrong value. An option that is `undefined` counts as absent. */
export function checkOptions<Options extends ImageOptions>(caller: string, options: Options, rules: Rules<Options>): void {
  const refuse = (problem: string) => badOption(`${caller}: ${problem}`);
  if (kindOf(options) !== "Object") throw refuse(`the options must be an object, not ${describeValue(options)}`);
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name)) {
      throw refuse(`there is no option ${quoted(name)}. The options are ${quoted(...Object.keys(rules))}`);
    }
    const [expected, accepts] = rules[name as keyof Options];
    if (value !== undefined && !accepts(value)) {
      throw refuse(`the option ${quoted(name)} must be ${expected}, not ${describeOption(value)}`);
    }
  }
  const { range, mean, std } = options;
  if (range && (mean ?? std) !== undefined) throw refuse('pass either "range", or "mean" and "std", not both');
  if ((mean === undefined) !== (std === undefined)) throw refuse('the options "mean" and "std" go together');
}
