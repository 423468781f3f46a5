export const MOST_BUSY_MS = 50;

/** Waits for the next task. Unlike a timer, a message is not throttled in a hidden tab. */
export function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(0);
  });
}

/**
 * Gives a function for long work to await between its steps. It lets other tasks run now and then, and throws if the
 * signal has aborted.
 */
export function pacer(signal: AbortSignal | undefined): () => Promise<void> {
  let since = performance.now();
  return async () => {
    if (performance.now() - since > MOST_BUSY_MS) {
      await nextTask();
      since = performance.now();
    }
    signal?.throwIfAborted();
  };
}
