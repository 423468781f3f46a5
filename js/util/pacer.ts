const MOST_BUSY_MS = 50;

/** Unlike a timer, a message is not held back in a tab that is hidden. */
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

/** Long work awaits the function that this gives between its steps. That lets other tasks in, such as one that aborts. */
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
