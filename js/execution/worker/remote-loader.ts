// Sends a file to the worker in chunks, and opens it there.
import { platform } from "#platform";
import { TensorlaneError } from "../../errors.js";
import type { LoadOptions } from "../../types.js";
import { locateForWorker } from "../../wasm/assets.js";
import type { CompiledCore } from "../../wasm/variants.js";
import type { Destination, WrittenFile } from "../loader.js";
import { Channel } from "./channel.js";
import { RemoteSession } from "./client.js";

/** `write` takes no longer chunks, and joins shorter ones up to this. */
export const CHUNK_BYTES = 2 ** 20;
const MOST_CHUNKS_IN_FLIGHT = 8;

export class RemoteLoader implements Destination {
  readonly #channel = Channel.get();
  readonly #number = this.#channel.join();
  /** The answers that are yet to be awaited, oldest first. */
  readonly #answers: Promise<void>[] = [];
  /** The worker hands each buffer back. If it dropped them, they would pile up until its next garbage collection. */
  readonly #spare: ArrayBuffer[] = [];
  /** The next message is the first `#filled` bytes of this, which belong at `#offset`. */
  #staged: ArrayBuffer | undefined;
  #filled = 0;
  #offset = 0;
  #expectedSize = 0;
  #ownsNumber = true;

  static async connect(core: CompiledCore): Promise<RemoteLoader> {
    const obstacle = platform.workerObstacle?.();
    if (obstacle) throw new TensorlaneError("backend-unavailable", `${obstacle}. Load the model without "worker"`);
    const files = { core, urls: locateForWorker() };
    const loader = new RemoteLoader();
    try {
      await loader.#channel.call("prepare", [loader.#number, files]);
      return loader;
    } catch (error) {
      loader.#channel.leave();
      throw error;
    }
  }

  write(offset: number, chunk: Uint8Array, expectedSize: number): Promise<void> | undefined {
    if (offset !== this.#offset + this.#filled || this.#filled + chunk.length > CHUNK_BYTES) {
      this.#send();
      this.#offset = offset;
    }
    this.#staged ??= this.#spare.pop() ?? new ArrayBuffer(CHUNK_BYTES);
    new Uint8Array(this.#staged).set(chunk, this.#filled);
    this.#filled += chunk.length;
    this.#expectedSize = expectedSize;
    return this.#answers.length > MOST_CHUNKS_IN_FLIGHT ? this.#answers.shift() : undefined;
  }

  async finishModel(file: WrittenFile): Promise<string[]> {
    await this.#flush();
    return this.#channel.call("finishModel", [this.#number, file]);
  }

  async finishExternal(size: number): Promise<void> {
    await this.#flush();
    await this.#channel.call("finishExternal", [this.#number, size]);
  }

  async open({ backend, device, threads, shapes }: LoadOptions): Promise<RemoteSession> {
    const opened = await this.#channel.call("open", [this.#number, { backend, device, threads, shapes }]);
    this.#ownsNumber = false;
    return new RemoteSession(this.#channel, this.#number, opened);
  }

  discard(): void {
    if (!this.#ownsNumber) return;
    this.#ownsNumber = false;
    this.#channel.call("discard", [this.#number]).catch(() => undefined);
    this.#channel.leave();
  }

  async #flush(): Promise<void> {
    this.#send();
    await Promise.all(this.#answers.splice(0));
  }

  #send(): void {
    if (!this.#staged) return;
    const chunk = new Uint8Array(this.#staged, 0, this.#filled);
    [this.#staged, this.#filled] = [undefined, 0];
    const answer = this.#channel
      .call("write", [this.#number, this.#offset, chunk, this.#expectedSize], [chunk.buffer])
      .then((buffer) => void this.#spare.push(buffer));
    // A failure is thrown when its turn comes, which it may never do.
    answer.catch(() => undefined);
    this.#answers.push(answer);
  }
}
