// Streams a model's files into the wasm memory where it will run, so that JavaScript never holds all of one.
import { TensorlaneError } from "../errors.js";
import { HEAD_BYTES } from "../io/file-kind.js";
import { type ModelFile, requireAttached } from "../io/source.js";
import type { LoadOptions } from "../types.js";
import { Timeout, withDeadline } from "../util/deadline.js";
import type { Sink } from "../util/sink.js";
import { freeIfTemporary } from "../util/temporary.js";
import { loadCore, loadModule } from "../wasm/instance.js";
import { type Destination, Loader } from "./loader.js";
import type { Runner } from "./runner.js";
import { CHUNK_BYTES, RemoteLoader } from "./worker/remote-loader.js";

/**
 * While the wasm is loading, this much of the file is held, and then its source is made to wait. It does not wait for long,
 * since in a browser the wasm's own request may be queued behind the file's.
 */
const EARLY_BYTES = 2 ** 23;
const PATIENCE_SECONDS = 2;

async function connect({ worker, webnn, gpu, signal }: LoadOptions): Promise<Destination> {
  if (worker && (webnn ?? gpu))
    throw new TensorlaneError("invalid-option", `The option "${webnn ? "webnn" : "gpu"}" cannot be passed to a worker`);
  const core = await loadModule(signal);
  return worker ? RemoteLoader.connect(core) : new Loader(await loadCore());
}

export class Upload implements Sink {
  /** The next byte goes here. */
  size = 0;
  /** Only external data may be that large. */
  takesLarge = false;
  /** Settles when the wasm memory can be written. */
  readonly ready: Promise<Destination>;
  readonly #options: LoadOptions;
  readonly #connecting: Promise<Destination>;
  /** Copies of the chunks that came before it was ready. */
  readonly #early: [offset: number, chunk: Uint8Array][] = [];
  #destination: Destination | undefined;
  #patience: Promise<unknown> | undefined;
  #expectedSize = 0;
  #isDiscarded = false;

  private constructor(options: LoadOptions) {
    this.#options = options;
    this.#connecting = connect(options);
    this.ready = this.#connecting.then(async (destination) => {
      for (;;) {
        const next = this.#early.shift();
        if (!next) break;
        await this.#put(destination, ...next);
      }
      return (this.#destination = destination);
    });
    this.ready.catch(() => undefined);
  }

  /** Lets `load` fill an upload and open it. If that fails, the memory is freed. */
  static async use<T>(options: LoadOptions, load: (upload: Upload) => Promise<T>): Promise<T> {
    const upload = new Upload(options);
    try {
      return await load(upload);
    } catch (error) {
      upload.#discard();
      throw error;
    }
  }

  /** Goes on at `offset`, and drops what was written after that. */
  start(total: number, offset = 0): void {
    this.size = offset;
    this.#expectedSize = offset + total;
  }

  async write(bytes: Uint8Array): Promise<void> {
    const { length } = bytes;
    if (!this.#destination && this.size + length > EARLY_BYTES) await this.#waitBriefly();
    for (let done = 0; done < length; done += CHUNK_BYTES) {
      requireAttached(bytes);
      const [offset, chunk] = [this.size, bytes.subarray(done, done + CHUNK_BYTES)];
      this.size += chunk.length;
      if (this.#destination) await this.#put(this.#destination, offset, chunk);
      else this.#early.push([offset, new Uint8Array(chunk)]);
    }
  }

  /**
   * Ends the model's file, which was streamed into this upload or else is in memory. Gives the names of its external files,
   * which must follow in that order.
   */
  async finishModel({ bytes, name, isStreamed }: ModelFile): Promise<string[]> {
    if (!isStreamed) await this.#append([bytes]);
    requireAttached(bytes);
    this.takesLarge = true;
    const start = { bytes: new Uint8Array(bytes.subarray(0, HEAD_BYTES)), name };
    return (await this.#proceed()).finishModel({ size: this.size, start });
  }

  async finishExternal({ bytes, isStreamed }: Omit<ModelFile, "name">): Promise<void> {
    if (!isStreamed) {
      this.start(0);
      await this.#append([bytes]);
    }
    await (await this.#proceed()).finishExternal(this.size);
  }

  async open(): Promise<Runner> {
    return (await this.#proceed()).open(this.#options);
  }

  /** Takes what `writeRecipe` gives. The constants that were written before come first in the recipe's data. */
  async openRecipe([prefix = new Uint8Array(), ...data]: readonly Uint8Array[]): Promise<Runner> {
    await this.#append(data, prefix.length);
    await (await this.#proceed()).finishModel({ size: this.size, prefix });
    return this.open();
  }

  #waitBriefly(): Promise<unknown> {
    return (this.#patience ??= withDeadline(PATIENCE_SECONDS, this.ready).catch((error: unknown) => {
      if (!(error instanceof Timeout)) throw error;
    }));
  }

  async #append(parts: readonly Uint8Array[], extraSize = 0): Promise<void> {
    await this.ready;
    this.#expectedSize = parts.reduce((sum, { length }) => sum + length, this.size + extraSize);
    for (const part of parts) {
      requireAttached(part);
      await this.write(part);
      freeIfTemporary(part);
    }
  }

  async #proceed(): Promise<Destination> {
    const destination = await this.ready;
    this.#options.signal?.throwIfAborted();
    return destination;
  }

  #put(destination: Destination, offset: number, chunk: Uint8Array): Promise<void> | void {
    // A source may deliver one more chunk after the load has failed.
    if (this.#isDiscarded) throw new TensorlaneError("disposed", "The load has ended");
    this.#options.signal?.throwIfAborted();
    return destination.write(offset, chunk, this.#expectedSize);
  }

  #discard(): void {
    this.#isDiscarded = true;
    this.#connecting
      .then((destination) => {
        destination.discard();
      })
      .catch(() => undefined);
  }
}
