// Makes jobs wait for a free thread, in order, and drops those that nobody wants any more.

/**
 * @param {number} places how many jobs may run at once
 * @returns {<T>(job: () => Promise<T>, signal?: AbortSignal) => Promise<T>}
 */
export function createTurns(places) {
  /** @type {Set<() => void>} */
  const waiting = new Set();
  let free = places;

  /** @param {AbortSignal} [signal] */
  function waitForPlace(signal) {
    return new Promise((resolve, reject) => {
      waiting.add(resolve);
      signal?.addEventListener("abort", () => waiting.delete(resolve) && reject(signal.reason));
    });
  }

  function handOver() {
    const [next] = waiting;
    if (waiting.delete(next)) next();
    else free++;
  }

  return async (job, signal) => {
    signal?.throwIfAborted();
    if (free > 0) free--;
    else await waitForPlace(signal);
    return job().finally(handOver);
  };
}
