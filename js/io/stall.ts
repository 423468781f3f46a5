// Ends the wait for a server that has gone silent.
import { platform } from "#platform";
import { abortable } from "../abort.js";
import { deadline } from "../deadline.js";

export const SILENT_SECONDS = 20;

/** For a step whose progress cannot be seen, such as a caller's `fetch` that stores the whole file before it answers. */
export const UNSEEN_SECONDS = 300;

/** Counts what has arrived, over all downloads. */
let arrivals = 0;

/** A browser makes requests to one server take turns, so there a download may be silent while another goes on. */
const progress = () => (platform.name === "browser" ? arrivals : 0);

/** Settles as `arrival` does, unless the signal aborts, or a `Timeout` comes first. */
export async function unlessStalled<T>(arrival: Promise<T>, seconds: number, signal?: AbortSignal): Promise<T> {
  let cancel!: () => void;
  const timely = new Promise<T>((resolve, reject) => {
    cancel = deadline(seconds, reject, progress);
    arrival.then(resolve, reject);
  });
  const result = await abortable(timely, signal).finally(cancel);
  arrivals++;
  return result;
}
