// Collects a file in this thread's wasm memory, and opens it as a session.
import type { ModelFile } from "../io/source.js";
import type { LoadOptions } from "../types.js";
import { CoreModel } from "../wasm/core-model.js";
import type { Instance } from "../wasm/instance.js";
import { requireModel } from "../wasm/recognize.js";
import type { Runner } from "./runner.js";
import { Session } from "./session.js";

/** Describes a file whose bytes have all been written. */
export interface WrittenFile {
  size: number;
  /** The name and the first bytes of a file whose format the core must recognize. A recipe has none. */
  start?: ModelFile;
  /** These bytes go in front of the written ones. */
  prefix?: Uint8Array;
}

/** The wasm memory, of this thread or of the worker, that a file is written into. */
export interface Destination {
  /** Copies the chunk at once. The file will probably have `expectedSize`. A promise asks the caller to wait. */
  write(offset: number, chunk: Uint8Array, expectedSize: number): Promise<void> | void;
  /** Ends the model's file, and gives the names of its external files. Those are written next, in that order. */
  finishModel(file: WrittenFile): Promise<string[]> | string[];
  finishExternal(size: number): Promise<void> | void;
  open(options: LoadOptions): Promise<Runner>;
  /** Frees the files, unless `open` has succeeded. */
  discard(): void;
}

export class Loader implements Destination {
  readonly #model: CoreModel;
  #ownsModel = true;

  constructor(instance: Instance) {
    this.#model = new CoreModel(instance);
  }

  write(offset: number, chunk: Uint8Array, expectedSize: number): void {
    this.#model.writeChunk(offset, chunk, expectedSize);
  }

  finishModel({ size, start, prefix }: WrittenFile): string[] {
    if (start) requireModel(this.#model.instance, start);
    this.#model.finishFile(size, prefix);
    const names = start ? this.#model.listExternalFiles() : [];
    if (names.length > 0) this.#model.requireOperators();
    return names;
  }

  finishExternal(size: number): void {
    this.#model.call("finishExternalFile", size);
  }

  open(options: LoadOptions): Promise<Session> {
    this.#ownsModel = false;
    return Session.open(this.#model, options);
  }

  discard(): void {
    if (this.#ownsModel) this.#model.destroy();
    this.#ownsModel = false;
  }
}
