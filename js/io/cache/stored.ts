// The stored form of one model's files. docs/downloads.md describes it, and every later release must read it.
import type { Store } from "../../platform/types.js";
import type { Sink } from "../../util/sink.js";
import { readChunks, responseOf } from "../body.js";

const FORMAT = "v1";
const INDEX = "index";
export const BLOCK_BYTES = 2 ** 22;

/** What is known of one file. */
export interface Entry {
  /** The digests of its parts, in order. There are none if the server does not have the file. */
  blocks?: string[] | undefined;
  size?: number;
  /** The response's `Content-Length`, which is not the size if the response was compressed. */
  length?: number;
  /** The digest of what the server calls this version. */
  validator?: string | undefined;
  /** A hub's commit in which the file is so. */
  commit?: string | undefined;
}

/** The entries of one revision of a model, by the digest of each file's name. */
export type Index = Record<string, Entry | undefined>;

type Bytes = Uint8Array<ArrayBuffer>;

export async function sha256(data: string | Bytes): Promise<string> {
  const digest = await crypto.subtle.digest(
    "SHA-256",
    typeof data === "string" ? new TextEncoder().encode(data) : data,
  );
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** A new array for each block would pile up in a browser, until its garbage collector ran. */
async function readInto(buffer: Bytes, blob: Blob): Promise<Bytes> {
  let size = 0;
  const take = (chunk: Uint8Array) => {
    buffer.set(chunk, size);
    size += chunk.length;
    return true;
  };
  await readChunks(responseOf(blob), undefined, take, undefined, false);
  return buffer.subarray(0, size);
}

/** A block is named by its digest, so writers need no lock, and a reader can check whatever it finds. */
export class StoredModel {
  /** It is empty if the stored one is missing or damaged. */
  index: Index = {};
  readonly #store: Store;
  readonly #folder: string;

  private constructor(store: Store, folder: string) {
    this.#store = store;
    this.#folder = folder;
  }

  static async open(store: Store, name: string): Promise<StoredModel> {
    const model = new StoredModel(store, `${FORMAT}/${await sha256(name)}`);
    const text = await store
      .read(model.#folder, INDEX)
      .then((found) => new Response(found).text())
      .catch(() => "");
    const [digest, json = ""] = text.split("\n");
    if (digest === (await sha256(json))) model.index = JSON.parse(json) as Index;
    return model;
  }

  /** Gives nothing if the block is missing or damaged. The result may be a view of `buffer`. */
  async readBlock(digest: string, buffer: Bytes): Promise<Uint8Array | undefined> {
    const reading = this.#store
      .read(this.#folder, digest)
      .then((found) => ("size" in found ? readInto(buffer, found) : found));
    const block = await reading.catch(() => undefined);
    return block && (await sha256(block)) === digest ? block : undefined;
  }

  /** Gives the block's digest, and whether the store took it. */
  async writeBlock(bytes: Bytes, isWanted: boolean): Promise<[digest: string, isStored: boolean]> {
    const digest = await sha256(bytes);
    return [digest, isWanted && (await succeeds(this.#store.write(this.#folder, digest, bytes)))];
  }

  /** Replaces the index, and deletes the blocks that it does not list. They go first, to make room. */
  async save(index: Index): Promise<void> {
    const json = JSON.stringify(index);
    const blocks = Object.values(index).flatMap((entry) => entry?.blocks ?? []);
    // An index that lists only absent files is kept too, since offline it shows that a folder does not exist.
    const isEmpty = !Object.values(index).some(Boolean);
    await succeeds(this.#store.prune(this.#folder, isEmpty ? [] : [INDEX, ...blocks]));
    if (isEmpty) return;
    await succeeds(this.#store.write(this.#folder, INDEX, new TextEncoder().encode(`${await sha256(json)}\n${json}`)));
  }
}

function succeeds(work: Promise<void>): Promise<boolean> {
  return work.then(
    () => true,
    () => false,
  );
}

/** Stores a file in blocks as it arrives, on its way to another sink. */
export class BlockWriter implements Sink {
  readonly takesLarge: boolean;
  /** Whether the store has taken every block. */
  isStored = true;
  readonly #model: StoredModel;
  readonly #sink: Sink | undefined;
  #blocks: string[] = [];
  #size = 0;
  readonly #block = new Uint8Array(BLOCK_BYTES);

  constructor(model: StoredModel, sink: Sink | undefined) {
    this.#model = model;
    this.#sink = sink;
    this.takesLarge = !!sink?.takesLarge;
  }

  start(total: number): void {
    this.#blocks = [];
    this.#size = 0;
    this.#sink?.start(total);
  }

  async write(chunk: Uint8Array): Promise<void> {
    for (let done = 0; done < chunk.length;) {
      const filled = this.#size % BLOCK_BYTES;
      const part = chunk.subarray(done, (done += BLOCK_BYTES - filled));
      this.#block.set(part, filled);
      this.#size += part.length;
      if (this.#size % BLOCK_BYTES === 0) await this.#put(this.#block);
    }
    await this.#sink?.write(chunk);
  }

  async finish(): Promise<Entry> {
    const rest = this.#block.subarray(0, this.#size % BLOCK_BYTES);
    if (rest.length > 0) await this.#put(rest);
    return { blocks: this.#blocks, size: this.#size };
  }

  async #put(block: Bytes): Promise<void> {
    const [digest, isStored] = await this.#model.writeBlock(block, this.isStored);
    this.#blocks.push(digest);
    this.isStored = isStored;
  }
}
