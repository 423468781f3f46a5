// The files of a checkpoint, in a folder on disk or under a URL.
import { TensorlaneError } from "#tensorlane";
import { messageOf, quoted } from "../../../errors.js";
import { diagnoseText, headOf, isPage } from "../../../io/file-kind.js";
import type { ModelFile, ReadOptions } from "../../../io/source.js";
import type { SourceOptions } from "../../../types.js";
import { badModel } from "../errors.js";
import { internals } from "../internals.js";
import { type Answer, answerIn } from "./answers.js";
import { atCommit, commitOf, isOnHub } from "./hub.js";

/** The name is always the same, so that a caching `fetch` can answer the probe offline. */
const IMPOSSIBLE_NAME = "tensorlane-no-such-file.json";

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

/** A URL's query may hold a token that each file needs. */
function splitQuery(location: string | URL): [path: string, query: string] {
  const whole = location.toString();
  const end = internals().isPath(whole) ? whole.length : whole.search(/[?#]|$/);
  return [whole.slice(0, end), whole.slice(end)];
}

/** A file, or else the error that reading it gave, with the server's answer if there was one. */
export type Outcome =
  { file: ModelFile; answer?: never } | { file?: never; error: unknown; answer: Answer | undefined };

/** Says where one file's progress and bytes go. */
export type Reading = Pick<ReadOptions, "onProgress" | "sink" | "fileCache">;

/** `storeAs` is the start of the names under which the folder's files are cached. */
type FolderOptions = Pick<ReadOptions, "fetch" | "signal" | "fileCache" | "storeAs" | "commit">;

export class Folder {
  readonly #path: string;
  readonly #query: string;
  readonly #options: FolderOptions & { storeAs: string };
  /** The server's answer for a name that cannot exist, if the folder has been probed. */
  readonly #absence: Promise<Answer | undefined> | undefined;

  constructor(location: string | URL, options: FolderOptions, absence?: Promise<Answer | undefined>) {
    const [path, query] = splitQuery(location);
    this.#path = path.replace(/[^/\\]$/, "$&/");
    this.#query = query;
    // The names leave out the commit, so that a file which a new commit has not changed is not downloaded again.
    const { fetch, signal, fileCache, commit, storeAs = this.#isOnHub ? "hub:" : "" } = options;
    this.#options = { fetch, signal, fileCache, commit, storeAs };
    this.#absence = absence;
  }

  static holding(file: string | URL, options: SourceOptions): Folder {
    const [path, query] = splitQuery(file);
    return new Folder(path.slice(0, Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1) + query, options);
  }

  get signal(): AbortSignal | undefined {
    return this.#options.signal;
  }

  get #isOnDisk(): boolean {
    return internals().isPath(this.#path) || /^file:/i.test(this.#path);
  }

  get #isOnHub(): boolean {
    return !this.#isOnDisk && isOnHub(this.#path);
  }

  child(name: string): Folder {
    return name ? new Folder(this.#locate(name), this.#optionsFor(`${name}/`), this.#absence) : this;
  }

  /** Some mirrors of a hub name a file's commit only in response to HEAD, which is what Python's client sends. */
  async commitOf(name: string): Promise<string | undefined> {
    const { fetch, signal, fileCache } = this.#options;
    if (!this.#isOnHub || fileCache?.isOffline) return undefined;
    const reading = internals().readSource(this.#locate(name), { fetch, signal, init: { method: "HEAD" } });
    return commitOf(await reading.catch(() => undefined));
  }

  /** Gives the same folder of a hub at one commit, so that a push cannot mix the files of two commits. */
  at(commit: string | null | undefined): Folder {
    return commit ? new Folder(atCommit(this.#path, commit) + this.#query, { ...this.#options, commit }) : this;
  }

  /**
   * Gives the same folder, after starting a probe that tells `find` how this server reports a missing file. A store
   * that forbids listing answers 403, and the server of a single-page app answers with its page. A hub always answers
   * 404.
   */
  probed(): Folder {
    if (this.#isOnDisk || this.#isOnHub) return this;
    // The probe goes out now, beside a request for a file that shows the server to be working. During an outage, all
    // names would get the same answer.
    const absence = this.ask(IMPOSSIBLE_NAME, { fileCache: undefined }).then(({ answer }) => answer);
    return new Folder(this.#path + this.#query, this.#options, absence);
  }

  async ask(name: string, reading?: Reading): Promise<Outcome> {
    const location = this.#locate(name);
    try {
      const file = await internals().readSource(location, { ...this.#optionsFor(name), ...reading });
      if (!isPage(file)) return { file };
      const message = `${file.name} is an HTML page, not the file itself`;
      if (!file.response) return { error: badModel(message), answer: undefined };
      const advice = "Check that the URL leads to the model's folder, and needs no sign-in";
      return { error: new TensorlaneError("fetch-failed", `${message}. ${advice}`), answer: answerIn(file) };
    } catch (error) {
      return { error, answer: error instanceof TensorlaneError ? answerIn(error) : undefined };
    }
  }

  /**
   * Gives the file, or nothing if it certainly does not exist. Any doubt is an error, since ignoring a file that does
   * exist would change the model's results.
   */
  async settle(outcome: Outcome): Promise<ModelFile | undefined> {
    if (outcome.file) return outcome.file;
    const { answer, error } = outcome;
    if (answer?.isNotFound) return undefined;
    if (answer && [200, 403].includes(answer.status) && answer.gist === (await this.#absence)?.gist) return undefined;
    throw error;
  }

  async read(name: string, reading?: Reading): Promise<ModelFile> {
    const outcome = await this.ask(name, reading);
    if (outcome.file) return outcome.file;
    throw outcome.error;
  }

  async find(name: string, reading?: Reading): Promise<ModelFile | undefined> {
    return this.settle(await this.ask(name, reading));
  }

  #optionsFor(name: string): FolderOptions {
    return { ...this.#options, storeAs: this.#options.storeAs + name };
  }

  /** A checkpoint names some of its own files, and must not reach any outside its folder. */
  #locate(name: string): string {
    if (/[\\:?#%\p{Cc}]|^\/|(^|\/)\.\.\s*(\/|$)/u.test(name))
      throw badModel(`The checkpoint names ${quoted(name)}, which is not a file within its folder`);
    return this.#path + name + this.#query;
  }
}
