import { TensorlaneError } from "../errors.js";
import { onAbort } from "./abort.js";

interface Waiting {
  start(): void;
  isAlone: boolean;
}

/** Starts a model's work in the order in which it was asked for. */
export class Queue {
  readonly #concurrency: number;
  readonly #mostWaiting: number;
  readonly #waiting = new Set<Waiting>();
  #waitingRuns = 0;
  #running = 0;
  #isHeld = false;

  constructor(concurrency: number, mostWaiting: number) {
    this.#concurrency = concurrency;
    this.#mostWaiting = mostWaiting;
  }

  /** Whether a run would start before `add` returns. */
  get hasRoom(): boolean {
    return this.#waiting.size === 0 && this.#admits(false);
  }

  /** Throws if one more run would be too many. */
  requireSpace(caller = "run"): void {
    if (this.hasRoom || this.#waitingRuns < this.#mostWaiting) return;
    throw new TensorlaneError(
      "limit-exceeded",
      `${caller}: ${this.#waitingRuns} runs are waiting already, which is the option maxQueue`,
    );
  }

  /** A run whose signal aborts while it waits is dropped. One that has started must watch the signal itself. */
  add<T>(job: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.#enter(job, false, signal);
  }

  /** Adds a job that runs alone: after all earlier jobs, and before all later ones. */
  addAlone<T>(job: () => T | Promise<T>): Promise<T> {
    return this.#enter(job, true);
  }

  /** Does all the waiting jobs now. This is only for a queue whose jobs are synchronous. */
  flush(): void {
    for (const waiting of this.#waiting) waiting.start();
  }

  #admits(isAlone: boolean): boolean {
    return this.#running === 0 || (!isAlone && !this.#isHeld && this.#running < this.#concurrency);
  }

  #enter<T>(job: () => T | Promise<T>, isAlone: boolean, signal?: AbortSignal): Promise<T> {
    if (this.#waiting.size === 0 && this.#admits(isAlone)) return this.#start(job, isAlone);
    return new Promise((resolve, reject) => {
      const leave = () => {
        this.#waiting.delete(waiting);
        this.#waitingRuns -= Number(!isAlone);
        stopListening?.();
      };
      const abort = () => {
        leave();
        reject(signal?.reason as Error);
      };
      const start = () => {
        leave();
        resolve(this.#start(job, isAlone));
      };
      const waiting = { start, isAlone };
      const stopListening = signal && onAbort(signal, abort);
      this.#waitingRuns += Number(!isAlone);
      this.#waiting.add(waiting);
    });
  }

  async #start<T>(job: () => T | Promise<T>, isAlone: boolean): Promise<T> {
    this.#running++;
    this.#isHeld = isAlone;
    try {
      // A job that throws at once also holds its place until the caller's own code has run.
      return await new Promise<T>((resolve) => {
        resolve(job());
      });
    } finally {
      this.#running--;
      for (const next of this.#waiting) {
        if (!this.#admits(next.isAlone)) break;
        next.start();
      }
    }
  }
}
