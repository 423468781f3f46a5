const listeners = new WeakMap<AbortSignal, Set<() => void>>();

function notify(this: AbortSignal): void {
  for (const listener of listeners.get(this) ?? []) listener();
}

/**
 * Listens for an abort, and gives a function that stops listening. All of a signal's listeners share one real listener,
 * because Node warns of more than ten.
 */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const all = listeners.get(signal) ?? new Set();
  listeners.set(signal, all.add(listener));
  signal.addEventListener("abort", notify);
  return () => {
    if (all.delete(listener) && all.size === 0) signal.removeEventListener("abort", notify);
  };
}

/** Settles as `work` does, unless the signal aborts first. A result that comes too late goes to `discard`. */
export function abortable<T>(work: Promise<T>, signal?: AbortSignal, discard?: (late: T) => unknown): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => {
      reject(signal.reason as Error);
    };
    if (signal.aborted) abort();
    work
      .then((result) => {
        if (signal.aborted) discard?.(result);
        resolve(result);
      })
      .catch(reject)
      .finally(onAbort(signal, abort));
  });
}

/** Gives `work` a controller that aborts with the caller's signal, and also when `work` fails, to stop what it has left running. */
export async function stoppingOnFailure<T>(
  signal: AbortSignal | undefined,
  work: (controller: AbortController) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const stopListening =
    signal &&
    onAbort(signal, () => {
      controller.abort(signal.reason);
    });
  try {
    return await work(controller);
  } catch (error) {
    controller.abort(error);
    throw error;
  } finally {
    stopListening?.();
  }
}
