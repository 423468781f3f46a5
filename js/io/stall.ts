// Ends the wait for a server that has gone silent.
import { platform } from "#platform";
import { abortable } from "../util/abort.js";
import { deadline } from "../util/deadline.js";

export const SILENT_SECONDS = 20;

/**
 * The time limit for a step whose progress cannot be seen, such as a caller's `fetch` that stores the whole file before
 * it answers.
 */
export const UNSEEN_SECONDS = 300;

/** Each request's place in the order in which they were made, by its signal. Each request has a signal of its own. */
const places = new WeakMap<AbortSignal, number>();
let requests = 0;

/** The waits that are under way. Each counts the chunks that have arrived for earlier requests. */
const waits = new Set<{ place: number; arrivals: number }>();

function placeOf(signal: AbortSignal | undefined): number {
  const place = (signal && places.get(signal)) ?? ++requests;
  if (signal) places.set(signal, place);
  return place;
}

/**
 * Settles as `arrival` does, unless the signal aborts or a `Timeout` comes first. A browser queues requests, so there
 * the time counts only while no earlier request is receiving data.
 */
export async function unlessStalled<T>(arrival: Promise<T>, seconds: number, signal?: AbortSignal): Promise<T> {
  const wait = { place: placeOf(signal), arrivals: 0 };
  let cancel!: () => void;
  const timely = new Promise<T>((resolve, reject) => {
    cancel = deadline(seconds, reject, () => wait.arrivals);
    arrival.then(resolve, reject);
  });
  if (platform.name === "browser") waits.add(wait);
  try {
    const result = await abortable(timely, signal);
    for (const other of waits) if (other.place > wait.place) other.arrivals++;
    return result;
  } finally {
    cancel();
    waits.delete(wait);
  }
}
