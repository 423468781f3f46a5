// Reads a model's file for `createRuntime`, with what the cache needs to recognize it later.
import { holdsItsFile } from "../io/download.js";
import { type ModelFile, requireAttached } from "../io/source.js";
import { type Version, versionOf } from "../io/version.js";
import type { ModelSource } from "../types.js";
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

/** `fetchFile` is `readSource` for a file that is not a model. */
export async function fetchHashed(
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
