// Splits a safetensors file into its tensors as it arrives, so that the file is never in memory as a whole.
import type { ModelFile } from "../../../io/source.js";
import type { Tensor } from "../../../types.js";
import type { Sink } from "../../../util/sink.js";
import { readHeader, type StoredTensor } from "./safetensors-header.js";
import { headerLength, LENGTH_BYTES, listTensors, MAX_HEADER_BYTES, tensorOf } from "./safetensors.js";

/** Takes some of one file's tensors elsewhere. */
export interface Diversion {
  wants(stored: StoredTensor): boolean;
  /** Is called each time that the file starts, with the wanted tensors if its size bears them out. */
  start(expected: readonly StoredTensor[]): void;
  /** Gives what stands for the tensor. The tensor's memory is used again afterwards. */
  take(tensor: Tensor): Promise<Tensor>;
}

export class TensorSink implements Sink {
  /** How many bytes have arrived. */
  size = 0;
  readonly #diversion: Diversion | undefined;
  #header = new Uint8Array();
  #tensors = new Map<string, Tensor>();
  #parser: AsyncGenerator<Uint8Array, undefined> | undefined;
  /** What is yet to be filled of the array that the parser waits for. */
  #unfilled: Uint8Array | undefined;

  constructor(diversion?: Diversion) {
    this.#diversion = diversion;
  }

  start(total: number): void {
    this.size = 0;
    this.#tensors = new Map();
    this.#parser = this.#parse(total);
    this.#unfilled = new Uint8Array();
  }

  async write(chunk: Uint8Array): Promise<void> {
    this.size += chunk.length;
    for (let rest = chunk; this.#unfilled; this.#unfilled = (await this.#parser?.next())?.value) {
      const part = rest.subarray(0, this.#unfilled.length);
      this.#unfilled.set(part);
      this.#unfilled = this.#unfilled.subarray(part.length);
      if (this.#unfilled.length > 0) return;
      rest = rest.subarray(part.length);
    }
  }

  /** Gives the tensors in the header's order, or throws what is wrong with the file. */
  finish(file: ModelFile): Map<string, Tensor> {
    const stored = listTensors(file, this.size, () => this.#header);
    return new Map(stored.map(({ name }) => [name, this.#tensors.get(name) as Tensor]));
  }

  /** Yields the arrays to fill. It stops at a fault, which `finish` explains once the file's size is known. */
  async *#parse(total: number): AsyncGenerator<Uint8Array, undefined> {
    const lengthBytes = new Uint8Array(LENGTH_BYTES);
    yield lengthBytes;
    const length = headerLength(lengthBytes);
    if (length > MAX_HEADER_BYTES) return;
    yield (this.#header = new Uint8Array(Number(length)));
    let tensors: StoredTensor[];
    try {
      tensors = readHeader(this.#header).sort((a, b) => a.start - b.start);
    } catch {
      return;
    }
    const diversion = this.#diversion;
    diversion?.start(tensors.every(({ end }) => end < total) ? tensors.filter((each) => diversion.wants(each)) : []);
    let scratch = new Uint8Array();
    for (const stored of tensors) {
      const [size, isWanted] = [stored.end - stored.start, diversion?.wants(stored)];
      if (isWanted && scratch.length < size) scratch = new Uint8Array(size);
      const bytes = isWanted ? scratch.subarray(0, size) : new Uint8Array(size);
      yield bytes;
      const tensor = tensorOf(bytes, stored);
      this.#tensors.set(stored.name, diversion && isWanted ? await diversion.take(tensor) : tensor);
    }
  }
}
