// One of a checkpoint's JSON files. An accessor without a fallback throws if there is no such setting.
import { type Folder, jsonOf } from "../checkpoint/folder.js";
import { quoted } from "../errors.js";
import { isWholeNumber } from "../rules.js";
import { badModel, unsupported } from "../sibling-errors.js";
import type { ModelFile } from "../source.js";
import { describeValue, kindOf } from "../values.js";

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

  /** It is empty if there is no such file. */
  static async find(folder: Folder, name: string): Promise<Settings> {
    const file = await folder.find(name);
    return file ? Settings.of(file) : new Settings(name, {});
  }

  /** Null counts as absent. */
  has(key: string): boolean {
    return Object.hasOwn(this.all, key) && this.all[key] !== null;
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

  /** One string counts as a list of it. */
  strings(key: string, fallback: string[]): string[] {
    const areStrings = (value: unknown) => [value].flat().every((item) => typeof item === "string");
    return [this.#get(key, "a list of strings", areStrings, fallback)].flat();
  }

  child(key: string): Settings {
    return new Settings(`${quoted(key)} in ${this.name}`, this.has(key) ? this.all[key] : {});
  }

  #get<T>(key: string, expected: string, accepts: (value: unknown) => boolean, fallback: T | undefined): T {
    const value = this.has(key) ? this.all[key] : fallback;
    if (value === undefined) throw badModel(`${this.name} lacks ${quoted(key)}`);
    if (value === fallback || accepts(value)) return value as T;
    throw badModel(`${quoted(key)} in ${this.name} must be ${expected}, not ${describeValue(value)}`);
  }
}

/** Throws unless the setting is one of the table's. */
export function choose<T>(table: ReadonlyMap<string, T>, choice: string, subject: string, { name }: Settings): T {
  const chosen = table.get(choice);
  if (chosen !== undefined) return chosen;
  throw unsupported(
    `${name}: the ${subject} ${quoted(choice)} is not supported. These are: ${quoted(...table.keys())}`,
  );
}
