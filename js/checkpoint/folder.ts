// The files of a checkpoint, in a folder on disk or under a URL.
import { TensorlaneError } from "#tensorlane";
import { messageOf, quoted } from "../errors.js";
import { diagnoseText, headOf } from "../file-kind.js";
import { internals } from "../sibling-internals.js";
import { badModel } from "../sibling-errors.js";
import type { ModelFile } from "../source.js";
import type { SourceOptions } from "../types.js";

export function textOf({ bytes, name }: ModelFile): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw badModel(`${name} is not UTF-8 text. Save it as UTF-8`, cause);
  }
}

export function jsonOf(file: ModelFile): unknown {
  const text = textOf(file);
  try {
    return JSON.parse(text);
  } catch (cause) {
    const known = /^\s*[{[]/.test(text) ? undefined : diagnoseText(headOf(file.bytes));
    throw badModel(`${file.name} ${known ?? `is not valid JSON: ${messageOf(cause)}`}`, cause);
  }
}

/** A store that lets nobody list its files answers 403 for one that it lacks. */
function saysMissing(error: unknown): boolean {
  const { status } = Object(error instanceof TensorlaneError && error.cause) as { status?: number };
  return status === 404 || status === 403;
}

/** A URL's query may hold a token that each file needs. */
function splitQuery(location: string | URL): [path: string, query: string] {
  const whole = location.toString();
  const end = /^(https?|file):/i.test(whole) ? whole.search(/[?#]|$/) : whole.length;
  return [whole.slice(0, end), whole.slice(end)];
}

export class Folder {
  readonly #path: string;
  readonly #query: string;
  readonly #options: SourceOptions;

  constructor(location: string | URL, { fetch, signal }: SourceOptions) {
    const [path, query] = splitQuery(location);
    this.#path = path.replace(/[^/\\]$/, "$&/");
    this.#query = query;
    this.#options = { fetch, signal };
  }

  static holding(file: string | URL, options: SourceOptions): Folder {
    const [path, query] = splitQuery(file);
    return new Folder(path.slice(0, Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1) + query, options);
  }

  get signal(): AbortSignal | undefined {
    return this.#options.signal;
  }

  child(name: string): Folder {
    return name ? new Folder(this.#locate(name), this.#options) : this;
  }

  async read(name: string, onProgress?: SourceOptions["onProgress"]): Promise<ModelFile> {
    return internals().readSource(this.#locate(name), { ...this.#options, onProgress });
  }

  /** The server of a single-page app answers with its page for any file that it lacks. */
  async find(name: string, onProgress?: SourceOptions["onProgress"]): Promise<ModelFile | undefined> {
    try {
      const file = await this.read(name, onProgress);
      return /^\W*<(!doctype )?html[\s>]/i.test(headOf(file.bytes)) ? undefined : file;
    } catch (error) {
      if (saysMissing(error)) return undefined;
      throw error;
    }
  }

  /** A checkpoint names some of its own files, and must not reach any others. */
  #locate(name: string): string {
    if (/[\\:?#%\p{Cc}]|^\/|(^|\/)\.\.\s*(\/|$)/u.test(name))
      throw badModel(`The checkpoint names ${quoted(name)}, which is not a file within its folder`);
    return this.#path + name + this.#query;
  }
}
