/** Settles as `work` does, unless the signal aborts first. A result that comes too late goes to `discard`. */
export function abortable<T>(work: Promise<T>, signal?: AbortSignal, discard?: (late: T) => unknown): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => {
      reject(signal.reason as Error);
    };
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work
      .then((result) => {
        if (signal.aborted) discard?.(result);
        resolve(result);
      })
      .catch(reject)
      .finally(() => {
        signal.removeEventListener("abort", abort);
      });
  });
}
