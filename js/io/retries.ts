// Decides whether a request that failed is made again, and when.
import { TensorlaneError } from "../errors.js";
import { abortable } from "../util/abort.js";
import { Timeout } from "../util/deadline.js";
import type { RefusalError } from "./refusal.js";

/** The most retries in a row, with no new byte in between. */
const MOST_RETRIES = 4;
/** The most requests for one file, however much each brings. */
const MOST_REQUESTS = 32;
const FIRST_WAIT_SECONDS = 0.25;
const LONGEST_WAIT_SECONDS = 60;

/** An error without a status is a network error, unless it is one of our own. */
export function isTransient(error: unknown): boolean {
  const { status } = Object(error) as Partial<RefusalError>;
  if (status === undefined) return !(error instanceof TensorlaneError);
  return status === 408 || status === 429 || (status >= 500 && status !== 501);
}

function sleep(seconds: number, signal: AbortSignal | undefined): Promise<unknown> {
  let timer: ReturnType<typeof setTimeout>;
  const slept = new Promise((resolve) => (timer = setTimeout(resolve, 1000 * seconds)));
  return abortable(slept, signal).finally(() => {
    clearTimeout(timer);
  });
}

export class Retries {
  #requests = 0;
  #furthest = 0;
  /** These two counts start again whenever the download gets further than before. */
  #failures = 0;
  #stalls = 0;

  /** Waits until the next request is due, or throws `error` if there is to be none. */
  async after(error: unknown, loaded: number, signal: AbortSignal | undefined): Promise<void> {
    signal?.throwIfAborted();
    if (loaded > this.#furthest) [this.#furthest, this.#failures, this.#stalls] = [loaded, 0, 0];
    // A stall takes long to notice, so it is tried again only once.
    if (error instanceof Timeout && ++this.#stalls > 1) throw error;
    const asked = (Object(error) as Partial<RefusalError>).refusal?.waitSeconds ?? 0;
    const isSpent = ++this.#failures > MOST_RETRIES || ++this.#requests >= MOST_REQUESTS;
    if (isSpent || asked > LONGEST_WAIT_SECONDS || !isTransient(error)) throw error;
    // The random jitter keeps clients that failed together from retrying together.
    await sleep(asked + FIRST_WAIT_SECONDS * 2 ** (this.#failures - 1) * (1 - Math.random() / 2), signal);
  }
}
