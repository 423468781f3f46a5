// Declares options once, for parsing, types and help.
import { parseArgs } from "node:util";
import { quoted } from "../../errors.js";
import { isWholeNumber } from "../../util/rules.js";
import { badUsage } from "./failure.js";

export interface Option<T> {
  help: string;
  /** The name of its value in the help. A switch has none. */
  placeholder?: string;
  /** What the value must be, in words. */
  expected?: string;
  /** Parses a value, and gives nothing if it is not valid. */
  parse(text: string): T | undefined;
  /** Joins the values of an option that may be repeated. */
  merge?(earlier: T, later: T): T;
}

export type Options = Record<string, Option<unknown>>;

export type Values<O extends Options> = { [Name in keyof O]?: O[Name] extends Option<infer T> ? T : never };

/** Unlike `Number`, this does not take a blank for 0. */
const numberOf = (text: string): number => (text.trim() ? Number(text) : NaN);

export const flag = (help: string): Option<true> => ({ help, parse: () => true });

export function text(placeholder: string, help: string): Option<string> {
  return { help, placeholder, parse: (value) => value };
}

export function texts(placeholder: string, help: string): Option<string[]> {
  return { help, placeholder, parse: (value) => [value], merge: (earlier, later) => [...earlier, ...later] };
}

export function choice<const T extends string>(choices: readonly T[], help: string): Option<T> {
  const parse = (value: string) => choices.find((each) => each === value);
  return { help, placeholder: choices.join("|"), expected: `one of ${quoted(...choices)}`, parse };
}

function numeric(placeholder: string, expected: string, accepts: (n: number) => boolean, help: string): Option<number> {
  return { help, placeholder, expected, parse: (value) => [numberOf(value)].find(accepts) };
}

export function whole(least: number, most: number, help: string): Option<number> {
  const expected = `a whole number from ${least} ${most === Infinity ? "up" : `to ${most}`}`;
  return numeric("N", expected, (n) => isWholeNumber(n, least, most), help);
}

export function seconds(help: string): Option<number> {
  return numeric("SECONDS", "a number of seconds", (n) => Number.isFinite(n) && n >= 0, help);
}

export function real(help: string): Option<number> {
  return numeric("X", "a number", (n) => !Number.isNaN(n), help);
}

export function numbers(placeholder: string, lengths: readonly number[], help: string): Option<number[]> {
  const parse = (value: string) => {
    const list = value.split(",").map(numberOf);
    return lengths.includes(list.length) && list.every(Number.isFinite) ? list : undefined;
  };
  return { help, placeholder, expected: `${lengths.join(" or ")} numbers with commas between them`, parse };
}

function valueOf(option: Option<unknown>, rawName: string, given: string | undefined, isInline: boolean): unknown {
  const { placeholder, expected = placeholder } = option;
  if (expected === undefined) {
    if (given !== undefined) throw badUsage(`${rawName} takes no value`);
    return true;
  }
  if (!given || (!isInline && given.startsWith("--"))) throw badUsage(`${rawName} needs a value: ${expected}`);
  const value = option.parse(given);
  if (value === undefined) throw badUsage(`${rawName} must be ${expected}, not ${quoted(given)}`);
  return value;
}

export function parseArguments(
  command: string,
  options: Options,
  args: string[],
): "help" | { operands: string[]; values: Values<Options> } {
  const types = Object.entries(options).map(
    ([name, { placeholder }]) => [name, { type: placeholder ? "string" : "boolean" }] as const,
  );
  // The strict mode would refuse `--range -1,1`.
  const { tokens, positionals } = parseArgs({ args, options: Object.fromEntries(types), strict: false, tokens: true });
  const given = tokens.filter((token) => token.kind === "option");
  if (given.some(({ rawName }) => rawName === "--help" || rawName === "-h")) return "help";

  const values: Values<Options> = {};
  for (const { name, rawName, value, inlineValue = false } of given) {
    const option = Object.hasOwn(options, name) ? options[name] : undefined;
    if (!option) throw badUsage(`There is no option ${quoted(rawName)}. See "tensorlane ${command} --help"`);
    const parsed = valueOf(option, rawName, value, inlineValue);
    if (values[name] === undefined) values[name] = parsed;
    else if (option.merge) values[name] = option.merge(values[name], parsed);
    else throw badUsage(`${rawName} is given twice`);
  }
  return { operands: positionals, values };
}
