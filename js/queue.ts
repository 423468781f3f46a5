/** Starts a model's work in the order in which it was asked for, one job at a time. */
export class Queue {
  readonly #waiting = new Set<() => void>();
  #running = 0;

  /** Whether a job would start before `add` returns. */
  get isIdle(): boolean {
    return this.#running === 0;
  }

  /** A job whose signal aborts while it waits is dropped. One that has started must watch the signal itself. */
  add<T>(job: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
    if (this.isIdle) return this.#start(job);
    return new Promise((resolve, reject) => {
      const leave = () => {
        this.#waiting.delete(start);
        signal?.removeEventListener("abort", abort);
      };
      const start = () => {
        leave();
        resolve(this.#start(job));
      };
      const abort = () => {
        leave();
        reject(signal?.reason as Error);
      };
      signal?.addEventListener("abort", abort);
      this.#waiting.add(start);
    });
  }

  /** Does all the waiting jobs now. It is for a queue whose jobs are synchronous. */
  flush(): void {
    for (const start of this.#waiting) start();
  }

  async #start<T>(job: () => T | Promise<T>): Promise<T> {
    this.#running++;
    try {
      // A job that throws at once also holds its place until the caller's own code has run.
      return await new Promise<T>((resolve) => {
        resolve(job());
      });
    } finally {
      const [next] = this.#waiting;
      if (--this.#running === 0) next?.();
    }
  }
}
