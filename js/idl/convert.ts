// Converts arguments as WebIDL does, into what a recipe holds. A value of the wrong kind throws a TypeError.
import { quoted } from "../errors.js";
import { describeValue } from "../util/values.js";

export type Converter<T = unknown> = (value: unknown, name: string) => T;

export function wrongValue(name: string, expected: string, value: unknown): TypeError {
  return new TypeError(`${name} must be ${expected}, not ${describeValue(value)}`);
}

function toNumber(value: unknown, name: string): number {
  if (typeof value === "bigint" || typeof value === "symbol") throw wrongValue(name, "a number", value);
  return Number(value);
}

function within(least: number, most: number): Converter<number> {
  return (value, name) => {
    const whole = Math.trunc(toNumber(value, name));
    if (whole >= least && whole <= most) return whole;
    throw wrongValue(name, `a whole number from ${least} to ${most}`, value);
  };
}

export const size = within(0, 2 ** 32 - 1);
export const offset = within(-(2 ** 31), 2 ** 31 - 1);
/** Without [EnforceRange]. */
export const wrappingSize: Converter<number> = (value, name) => toNumber(value, name) >>> 0;

export const flag: Converter<boolean> = Boolean;

export const string: Converter<string> = (value, name) => {
  if (typeof value === "symbol") throw wrongValue(name, "a string", value);
  return String(value).replace(/\p{Surrogate}/gu, "\ufffd");
};

export const double: Converter<number> = (value, name) => {
  const number = toNumber(value, name);
  if (!Number.isFinite(number)) throw wrongValue(name, "a finite number", value);
  return number;
};

export const float: Converter<number> = (value, name) => double(Math.fround(toNumber(value, name)), name);

/** Converts to an MLNumber. */
export const anyNumber: Converter<number | bigint> = (value, name) =>
  typeof value === "bigint" ? value : toNumber(value, name);

export function isSequence(value: unknown): value is Iterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.iterator in value;
}

export function sequence<T>(convert: Converter<T>): Converter<T[]> {
  return (value, name) => {
    if (!isSequence(value)) throw wrongValue(name, "an array", value);
    return Array.from(value, (item) => convert(item, `each of ${name}`));
  };
}

export const sizes = sequence(size);

export const dictionary: Converter<Record<string, unknown>> = (value, name) => {
  const members: unknown = value ?? {};
  if (Object(members) !== members) throw wrongValue(name, "an object", value);
  return members as Record<string, unknown>;
};

/** WebIDL itself would ignore any other. */
export function requireKnown(options: object, allowed: readonly string[]): void {
  const unknown = Object.keys(options).find((name) => !allowed.includes(name));
  if (unknown !== undefined)
    throw new TypeError(`there is no option ${quoted(unknown)}. The options are ${quoted(...allowed)}`);
}

export function record<T>(convert: Converter<T>): Converter<Map<string, T>> {
  return (value, name) => {
    if (Object(value) !== value) throw wrongValue(name, "an object", value);
    const entries = Object.entries(value as object);
    return new Map(entries.map(([key, item]) => [string(key, name), convert(item, `${name}[${JSON.stringify(key)}]`)]));
  };
}
