import type { Executable } from "../../api/internals.js";
import type { BuildOptions } from "../../types.js";
import type { Checker } from "../../wasm/checker.js";
import { invalidState } from "./errors.js";

/** What a context shares with its builders, graphs and tensors. Work is done as it is asked for, and so in order. */
export class Timeline {
  readonly checker: Checker;
  readonly threads: BuildOptions["threads"];
  readonly lost: Promise<{ message: string }>;
  /** Of the graphs that are alive. */
  readonly executables = new Set<Executable>();
  /** Of the tensors that are alive, by their state: the bytes as the core holds them, in a buffer of their own. */
  bytes = new WeakMap<object, Uint8Array>();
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
    this.bytes = new WeakMap();
    for (const executable of this.executables) this.release(executable);
  }

  release(executable: Executable): void {
    if (!this.executables.delete(executable)) return;
    try {
      executable.dispose();
    } catch {
      // Only an instance that has trapped fails here, and its memory goes with it.
    }
  }
}
