import type { Executable } from "../../api/internals.js";
import type { BuildOptions } from "../../types.js";
import type { Checker } from "../../wasm/checker.js";
import { invalidState } from "./errors.js";

/**
 * What a context shares with its builders, graphs and tensors. Work is done as soon as it is requested, and so in
 * order.
 */
export class Timeline {
  readonly checker: Checker;
  readonly threads: BuildOptions["threads"];
  readonly lost: Promise<{ message: string }>;
  /** The executables of the graphs that are alive. */
  readonly executables = new Set<Executable>();
  /** The bytes of each tensor that is alive, by its state. They are in the core's layout, in a buffer of their own. */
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
      // This fails only if the wasm instance has trapped, and then its memory is freed with it.
    }
  }
}
