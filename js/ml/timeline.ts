import type { Checker } from "../internals.js";
import type { BuildOptions, Model } from "../types.js";
import { invalidState } from "./errors.js";

/** What a context shares with its builders, graphs and tensors. Work is done as it is asked for, and so in order. */
export class Timeline {
  readonly checker: Checker;
  readonly threads: BuildOptions["threads"];
  readonly lost: Promise<{ message: string }>;
  /** Of the graphs that are alive. */
  readonly models = new Set<Model>();
  #loss: string | undefined;
  #announce!: (info: { message: string }) => void;

  constructor(checker: Checker, threads: BuildOptions["threads"]) {
    this.checker = checker;
    this.threads = threads;
    this.lost = new Promise((resolve) => (this.#announce = resolve));
  }

  get isLost(): boolean {
    return this.#loss !== undefined;
  }

  requireAlive(caller: string): void {
    if (this.#loss !== undefined) throw invalidState(`${caller}: the context is lost: ${this.#loss}`);
  }

  lose(message: string): void {
    this.#loss ??= message;
    this.#announce({ message });
    for (const model of this.models) this.release(model);
  }

  release(model: Model): void {
    if (this.models.delete(model)) void model.dispose();
  }
}
