// One of a checkpoint's JSON files. An accessor without a fallback throws if there is no such setting.
import { quoted } from "../../errors.js";
import type { ModelFile } from "../../io/source.js";
import { isWholeNumber } from "../../util/rules.js";
import { describeValue, kindOf } from "../../util/values.js";
import { type Folder, jsonOf } from "../shared/checkpoint/folder.js";
import { badModel, unsupported } from "../shared/errors.js";

export class Settings {
  readonly name: string;
  readonly all: Readonly<Record<string, unknown>>;

  constructor(name: string, all: unknown) {
    if (kindOf(all) !== "Object") throw badModel(`${name} must hold an object, not ${describeValue(all)}`);
    this.name = name;
    this.all = all as Record<string, unknown>;
  }

  static of(file: ModelFile): Settings {
    return new Settings(file.name, jsonOf(file));
  }

  /** Reads a file of settings. The result is empty if there is no such file. */
  static async find(folder: Folder, name: string): Promise<Settings> {
    const file = await folder.find(name);
    return file ? Settings.of(file) : new Settings(name, {});
  }

  /** Null counts as absent. */
  has(key: string): boolean {
    return Object.hasOwn(this.all, key) && this.all[key] !== null && this.all[key] !== undefined;
  }

  whole(key: string, least: number, fallback?: number): number {
    return this.#get(
      key,
      `a whole number from ${least} up`,
      (value) => isWholeNumber(value, least, Infinity),
      fallback,
    );
  }

  number(key: string, fallback: number): number {
    return this.#get(key, "a number", (value) => typeof value === "number", fallback);
  }

  flag(key: string, fallback: boolean): boolean {
    return this.#get(key, "true or false", (value) => typeof value === "boolean", fallback);
  }

  string(key: string, fallback?: string): string {
    return this.#get(key, "a string", (value) => typeof value === "string", fallback);
  }

  /** A single string counts as a list of one. */
  strings(key: string, fallback: string[]): string[] {
    const areStrings = (value: unknown) => [value].flat().every((item) => typeof item === "string");
    return [this.#get(key, "a list of strings", areStrings, fallback)].flat();
  }

  child(key: string): Settings {
    return new Settings(`${quoted(key)} in ${this.name}`, this.has(key) ? this.all[key] : {});
  }

  /** Gives the objects in a list, or none if the list is absent. */
  children(key: string): Settings[] {
    return this.list(key, []).map((item) => new Settings(`An item of ${quoted(key)} in ${this.name}`, item));
  }

  list(key: string, fallback?: unknown[]): unknown[] {
    return this.#get(key, "a list", Array.isArray, fallback);
  }

  /** Whether a setting is present and is not false, an empty list or an empty object. */
  isSet(key: string): boolean {
    const value = this.has(key) && this.all[key];
    return typeof value === "object" ? Object.keys(value as object).length > 0 : value !== false;
  }

  /** Throws if one of these is set. */
  refuse(...keys: string[]): void {
    const key = keys.find((each) => this.isSet(each));
    if (key !== undefined) throw unsupported(`${this.name}: the setting ${quoted(key)} is not supported`);
  }

  /** Throws if there is any other setting, since it might change a result. */
  allowOnly(...keys: string[]): void {
    const key = Object.keys(this.all).find((each) => this.has(each) && !keys.includes(each));
    if (key !== undefined) throw unsupported(`${this.name}: the setting ${quoted(key)} is not supported`);
  }

  /** Throws if the setting has any value but `only`. */
  expect(key: string, only: string): void {
    choose(new Map([[only, true]]), this.string(key, only), key, this);
  }

  #get<T>(key: string, expected: string, accepts: (value: unknown) => boolean, fallback: T | undefined): T {
    const value = this.has(key) ? this.all[key] : fallback;
    if (value === undefined) throw badModel(`${this.name} lacks ${quoted(key)}`);
    if (value === fallback || accepts(value)) return value as T;
    throw badModel(`${quoted(key)} in ${this.name} must be ${expected}, not ${describeValue(value)}`);
  }
}

/** Looks up a setting's value in a table, and throws if it is not there. */
export function choose<T>(table: ReadonlyMap<string, T>, choice: string, subject: string, { name }: Settings): T {
  const chosen = table.get(choice);
  if (chosen !== undefined) return chosen;
  throw unsupported(
    `${name}: the ${subject} ${quoted(choice)} is not supported. These are: ${quoted(...table.keys())}`,
  );
}

/** Does the same for a PyTorch class, which is named with its module, as in "torch.nn.Tanh". */
export function chooseTorchClass<T>(table: Record<string, T>, path: string, subject: string, settings: Settings): T {
  const byPath = new Map(Object.entries(table).map(([name, value]) => [`torch.nn.${name}`, value]));
  return choose(byPath, path.replace(/^torch\.nn\.modules\.(\w+\.)?/, "torch.nn."), subject, settings);
}
