// Fetches one file over a network that may fail. It retries, and resumes from where a response broke off.
import { platform } from "#platform";
import type { SourceOptions } from "../types.js";
import { onAbort, stoppingOnFailure } from "../util/abort.js";
import { Timeout } from "../util/deadline.js";
import type { Sink } from "../util/sink.js";
import { kindOf } from "../util/values.js";
import { Body, discard } from "./body.js";
import { refusalOf } from "./refusal.js";
import { Retries } from "./retries.js";
import { SILENT_SECONDS, unlessStalled, UNSEEN_SECONDS } from "./stall.js";
import { conditionsFor, confirms, hasSettledDate, isStrong, statesLifetime, type Version } from "./version.js";

export interface DownloadOptions extends SourceOptions {
  /** The version that the caller has. If that is still the current one, no bytes are fetched. */
  known?: Version | undefined;
  /** Settings that go into each request. */
  init?: { method?: "HEAD"; cache?: "reload" | "no-cache" } | undefined;
  /** A callback that gets each response that starts the file, before its body is read. */
  onStart?: (response: Response) => void;
  /** It gets the bytes as they arrive, and only the first few are kept. */
  sink?: Sink | undefined;
}

export interface Downloaded {
  /** The file's bytes, which are empty if `isUnchanged`. */
  bytes: Uint8Array;
  response: Response;
  isUnchanged?: boolean;
}

const VALIDATORS = ["ETag", "Last-Modified", "X-Repo-Commit"];

/**
 * After one of these statuses, the whole file is requested again without our headers. The first three are unusable
 * responses to those headers. The others may mean that our headers replaced the credentials that a caller's `fetch`
 * adds.
 */
const ASK_PLAINLY_AFTER = [206, 304, 416, 401, 403, 404];

/** URLs whose last download was given up. Chromium's cache would attach a new request to a response that has stalled. */
const abandoned = new Set<string>();

function abandon(location: string): void {
  if (platform.name === "browser") abandoned.add(location);
}

/**
 * If the caller aborts `work`, this makes its next request for the source reach the server, even while others keep
 * waiting.
 */
export function abandonOnAbort<T>(source: unknown, signal: AbortSignal | undefined, work: Promise<T>): Promise<T> {
  if (!signal || !["String", "URL"].includes(kindOf(source))) return work;
  const location = String(source);
  return work.finally(
    onAbort(signal, () => {
      if (!holdsItsFile(location)) abandon(location);
    }),
  );
}

/** Parts may be joined only if a header can show that they are of the same file. */
function canResume({ loaded, response: { headers } }: Body): boolean {
  const isNamed = isStrong(headers.get("ETag")) || headers.has("X-Repo-Commit") || hasSettledDate(headers);
  return loaded > 0 && isNamed && !headers.has("Content-Encoding");
}

/**
 * Whether a response continues the file. `If-Range` would leave this to the server, but a page needs CORS permission to
 * send it.
 */
function continues({ status, headers }: Response, { loaded, total, response: first }: Body): boolean {
  if (status !== 206 || headers.has("Content-Encoding")) return false;
  if (VALIDATORS.some((name) => headers.get(name) !== first.headers.get(name))) return false;
  const range = headers.get("Content-Range");
  // Another origin may hide that header.
  if (range === null) return total > loaded && Number(headers.get("Content-Length")) === total - loaded;
  const size = total || Number(range.split("/")[1]);
  return range === `bytes ${loaded}-${size - 1}/${size}`;
}

class Download {
  body: Body | undefined;
  readonly #location: string;
  readonly #name: string;
  readonly #options: DownloadOptions;
  #conditions: Record<string, string> | undefined;

  constructor(location: string, name: string, options: DownloadOptions) {
    this.#location = location;
    this.#name = name;
    this.#options = options;
    this.#conditions = options.known && conditionsFor(options.known);
  }

  async attempt(signal: AbortSignal): Promise<Downloaded> {
    const { known, onProgress, onStart } = this.#options;
    const begun = this.body && canResume(this.body) ? this.body : undefined;
    const headers = begun ? { Range: `bytes=${begun.loaded}-` } : this.#conditions;
    // A caller's `fetch` may throw for a 304, so only the first request asks for one.
    this.#conditions = undefined;
    const response = await this.#request(signal, headers);
    if (begun && continues(response, begun))
      return { bytes: await begun.finish(response, { onProgress, signal }), response: begun.response };
    if (known && confirms(response, known)) {
      discard(response);
      return { bytes: new Uint8Array(), response, isUnchanged: true };
    }
    if (headers && ASK_PLAINLY_AFTER.includes(response.status)) {
      discard(response);
      this.body = undefined;
      return this.attempt(signal);
    }
    if (!response.ok) throw await refusalOf(response, this.#location, signal);
    this.body = new Body(response, this.#name, this.#options.sink);
    onStart?.(response);
    return { bytes: await this.body.finish(response, { onProgress, signal }), response };
  }

  #request(signal: AbortSignal, headers: Record<string, string> | undefined): Promise<Response> {
    const { fetch, init, known } = this.#options;
    const mustAsk = abandoned.has(this.#location) || (platform.name === "browser" && known && !statesLifetime(known));
    const answer = (fetch ?? globalThis.fetch)(this.#location, {
      ...(mustAsk && { cache: "no-cache" }),
      ...init,
      signal,
      ...(headers && { headers }),
    });
    return unlessStalled(Promise.resolve(answer), fetch ? UNSEEN_SECONDS : SILENT_SECONDS, signal);
  }
}

/** Whether the URL stands for bytes in memory, which neither change nor fail to arrive. */
export function holdsItsFile(location: string): boolean {
  return /^(data|blob):/i.test(location);
}

/**
 * `name` is how messages refer to the file. An error from this function may quote the whole URL, so the caller must
 * redact it.
 */
export async function download(location: string, name: string, options: DownloadOptions): Promise<Downloaded> {
  // `Request` throws for a URL that no retry can mend, but a caller's `fetch` may know what to do with one.
  const url = options.fetch ? location : new Request(location).url;
  const [file, retries] = [new Download(location, name, options), new Retries()];
  for (;;) {
    try {
      const downloaded = await stoppingOnFailure(options.signal, ({ signal }) => file.attempt(signal));
      abandoned.delete(location);
      return downloaded;
    } catch (error) {
      if (holdsItsFile(url)) throw error;
      if (error instanceof Timeout) abandon(location);
      await retries.after(error, file.body?.loaded ?? 0, options.signal);
    }
  }
}
