// Asks a server which version of a file it has, without the file. A conditional request would need CORS permission.
import type { SourceOptions } from "../../types.js";
import { stoppingOnFailure } from "../../util/abort.js";
import { Timeout } from "../../util/deadline.js";
import { publicPart } from "../../util/redact.js";
import { discard } from "../body.js";
import { isTransient } from "../retries.js";
import { unlessStalled } from "../stall.js";
import { hasSettledDate, isDigest } from "../version.js";
import { type Entry, sha256 } from "./stored.js";

const ANSWER_SECONDS = 5;

/** Matches the query of a signed URL, which is new for each request. */
const SIGNED = /[?&][\w-]*(sig|token|expires|policy)[\w-]*=/i;

/** Gives a digest of what the response calls its file's version, if it shows that. */
async function validatorOf({ ok, headers, url }: Response): Promise<string | undefined> {
  // A server that compresses a response makes its ETag weak.
  const etag = headers.get("ETag")?.replace(/^W\//, "");
  const version = etag ?? headers.get("X-Repo-Commit") ?? (hasSettledDate(headers) && headers.get("Last-Modified"));
  if (!ok || !version) return undefined;
  // A digest names the file wherever it lies. Anything else holds for one URL, and a redirect may move on to another.
  return sha256(isDigest(version) ? version : `${version} ${SIGNED.test(url) ? publicPart(url) : url}`);
}

const lengthOf = ({ headers }: Response) => Number(headers.get("Content-Length"));

/** Whether the response's length allows that its file is the entry's. */
function fits(response: Response, { size, length }: Entry): boolean {
  return response.status !== 200 || [0, size, length].includes(lengthOf(response));
}

export async function isCurrent(entry: Entry, answer: Response): Promise<boolean> {
  return !!entry.validator && entry.validator === (await validatorOf(answer)) && fits(answer, entry);
}

/** Some mirrors name a version only in their `answer` to HEAD. That came before the file, so at worst it names an older one. */
export async function describe(response: Response, answer: Response | undefined): Promise<Entry> {
  return {
    length: lengthOf(response),
    validator: (await validatorOf(response)) ?? (answer && (await validatorOf(answer))),
  };
}

/** A body may end early with no error if it has no length, or comes from a caller's `fetch`. */
export function isWhole(entry: Entry, { type, headers }: Response, answer: Response | undefined): boolean {
  const { size = 0, length } = entry;
  if (!length) return !answer || fits(answer, entry);
  // Another origin may hide that a body was compressed, but then the browser has checked its length.
  return size >= length || type === "cors" || headers.has("Content-Encoding");
}

/**
 * Gives the server's answer, or nothing if it cannot be reached, errs or hangs. Some servers and signed URLs refuse HEAD, so
 * if there is an `entry` to confirm, an answer that names no version is followed by a request for one byte.
 */
export async function ask(
  location: string,
  options: SourceOptions,
  entry: Entry | undefined,
): Promise<Response | undefined> {
  const { fetch = globalThis.fetch, signal } = options;
  let answer: Response | undefined;
  for (const init of [{ method: "HEAD" }, { headers: { Range: "bytes=0-0" } }]) {
    try {
      const response = await stoppingOnFailure(signal, async ({ signal }) =>
        unlessStalled(Promise.resolve(fetch(location, { ...init, cache: "no-store", signal })), ANSWER_SECONDS, signal),
      );
      discard(response);
      answer = isTransient(response) ? undefined : response;
      if (entry?.blocks ? await validatorOf(response) : answer) break;
    } catch (error) {
      signal?.throwIfAborted();
      answer = undefined;
      if (error instanceof Timeout) break;
    }
    if (!entry) break;
  }
  return answer;
}
