// Reads a model's file for `createRuntime`, with what the cache needs to recognize it later.
import { platform } from "#platform";
import { holdsItsFile } from "../io/download.js";
import { Downloads } from "../io/downloads.js";
import { type ModelFile, requireAttached } from "../io/source.js";
import { type Version, versionOf } from "../io/version.js";
import type { ModelSource, SourceOptions } from "../types.js";
import { kindOf } from "../util/values.js";
import type { fetchModel, FetchOptions } from "./load.js";

/**
 * How long a source stands for the same file: for good if it is a Blob or a file's identity, and as long as the server
 * says if it is a URL.
 */
export type Validity = Version | "lasting";

export interface HashedFile extends ModelFile {
  /**
   * The file's SHA-256. A page that is not a secure context cannot hash, so there each read gets a new number instead.
   */
  digest: string;
  /** This is undefined if the source must be read each time. */
  validity: Validity | undefined;
}

let unhashed = 0;

async function digestOf(bytes: Uint8Array): Promise<string> {
  if (!("subtle" in crypto)) return String(++unhashed);
  const own = kindOf(bytes.buffer) === "ArrayBuffer" ? (bytes as Uint8Array<ArrayBuffer>) : new Uint8Array(bytes);
  return new Uint32Array(await crypto.subtle.digest("SHA-256", own)).join();
}

async function fetchHashed(
  source: ModelSource,
  options: FetchOptions,
  fetchFile: typeof fetchModel,
): Promise<HashedFile> {
  const askedAt = Date.now();
  const file = await fetchFile(source, options);
  const { bytes, response, isUnchanged } = file;
  requireAttached(bytes);
  const mayChange = response && !holdsItsFile((source as string | URL).toString());
  const validity = mayChange ? versionOf(response, askedAt, isUnchanged ? options.known : undefined) : "lasting";
  return { ...file, validity, digest: await digestOf(bytes) };
}

/** Gives the version that the server must confirm before it is used again, if there is one. */
export function staleVersion(validity: Validity | undefined): Version | undefined {
  return typeof validity === "object" && !(Date.now() < validity.freshUntil) ? validity : undefined;
}

/** Names and reads the sources of one runtime. */
export class Sources {
  /** The downloads that are under way, by alias. */
  readonly #downloads = new Downloads<HashedFile>();
  readonly #numbers = new WeakMap<object, number>();
  #numbered = 0;

  numberOf(object: object | undefined): number {
    if (object && !this.#numbers.has(object)) this.#numbers.set(object, ++this.#numbered);
    return (object && this.#numbers.get(object)) ?? 0;
  }

  /** Gives a key for a source. There is none for bytes, which may have changed, or for a location that cannot be read. */
  async aliasOf(source: ModelSource, { fetch }: SourceOptions, scope: string): Promise<string | undefined> {
    const kind = kindOf(source);
    if (kind === "Blob" || kind === "File") return `${this.numberOf(source as Blob)} ${scope}`;
    if (kind !== "String" && kind !== "URL") return undefined;
    const identity = await platform.identify((source as string | URL).toString()).catch(() => undefined);
    return identity && `${identity} ${this.numberOf(fetch)} ${scope}`;
  }

  /** Simultaneous reads of one alias share a download. `fetchFile` is `readSource` for a file that is not a model. */
  read(
    source: ModelSource,
    alias: string | undefined,
    options: FetchOptions,
    known: Version | undefined,
    fetchFile: typeof fetchModel,
  ): Promise<HashedFile> {
    if (!alias) return fetchHashed(source, options, fetchFile);
    const { fetch, fileCache, storeAs, worker } = options;
    return this.#downloads.join(
      `${alias} ${this.numberOf(fileCache)} ${JSON.stringify(known)}`,
      options,
      (signal, onProgress) =>
        fetchHashed(source, { fetch, fileCache, storeAs, worker, known, signal, onProgress }, fetchFile),
    );
  }
}
