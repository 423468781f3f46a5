import { TensorlaneError } from "../errors.js";
import { requireAttached } from "../io/source.js";
import { ARRAYS } from "../tensor/dtypes.js";
import type { CheckedInput } from "../tensor/inputs.js";
import type { Tensor, TensorInfo } from "../types.js";
import { at, bytesOf } from "../util/values.js";
import type { Instance } from "./instance.js";
import { type Calls, type CoreDescription, type Failure, PAUSED, type Survey, type Table } from "./types.js";

/** A tensor in wasm memory. The view is stale after the next call. */
interface Held {
  bytes: Uint8Array;
  shape: number[];
}

/** A model and one state of it, inside the wasm module. It moves data in and out, and turns failures into errors. */
export class CoreModel {
  readonly instance: Instance;
  readonly #handle: number;
  #isRunning = false;

  constructor(instance: Instance) {
    this.instance = instance;
    this.#handle = instance.guard((core) => core.create());
  }

  call<Name extends keyof Calls>(name: Name, ...args: Parameters<Calls[Name]>): ReturnType<Calls[Name]> {
    type Call = (handle: number, ...rest: typeof args) => ReturnType<Calls[Name]> | Failure;
    try {
      return this.instance.guard((core) => (core[name] as Call)(this.#handle, ...args));
    } catch (error) {
      // The same check fails on a bad constant while a model loads, and on a bad shape or index while it runs.
      const { code, message } = error as TensorlaneError;
      if (code !== "invalid-model" && code !== "invalid-input") throw error;
      throw new TensorlaneError(this.#isRunning ? "invalid-input" : "invalid-model", message);
    }
  }

  tensorsIn(table: Table): Held[] {
    const numbers = this.#numbersAt(table, at(this.#numbersAt(table, 1), 0));
    const tensors: Held[] = [];
    for (let next = 1; next < numbers.length;) {
      const [address, size, rank] = [at(numbers, next++), at(numbers, next++), at(numbers, next++)];
      const shape: number[] = [];
      while (shape.length < rank) shape.push(at(numbers, next++));
      tensors.push({ bytes: new Uint8Array(this.instance.memoryTo(address + size), address, size), shape });
    }
    return tensors;
  }

  /** For a table of one tensor. */
  bytesIn(table: Table): Uint8Array {
    return at(this.tensorsIn(table), 0).bytes;
  }

  /** Writes each of the table's tensors. */
  fill(table: Table, sources: readonly Uint8Array[]): void {
    this.tensorsIn(table).forEach(({ bytes }, index) => {
      bytes.set(at(sources, index));
    });
  }

  writeFile(file: Uint8Array): void {
    requireAttached(file);
    this.fill(this.call("reserveFile", file.length), [file]);
  }

  survey(): Survey {
    return JSON.parse(this.call("surveyFile")) as Survey;
  }

  /** An exact model is for the reference backend: its integer results are TFLite's, bit for bit. */
  open({ isExact = false } = {}): CoreDescription {
    return JSON.parse(this.call("openFile", isExact)) as CoreDescription;
  }

  /** The same model, with a fresh state. */
  fork(): CoreModel {
    const fork = new CoreModel(this.instance);
    try {
      fork.call("shareModel", this.#handle);
      return fork;
    } catch (error) {
      fork.destroy();
      throw error;
    }
  }

  begin(signature: number, inputs: readonly CheckedInput[]): void {
    this.#isRunning = true;
    const shapes: number[] = [];
    const sources = inputs.map(({ data, shape }) => {
      shapes.push(shape.length);
      for (const size of shape) shapes.push(size);
      return bytesOf(ArrayBuffer.isView(data) ? data : this.#internStrings(data));
    });
    this.#numbersAt(this.call("reserveShapes", shapes.length), shapes.length).set(shapes);
    this.fill(this.call("reserveInputs", signature), sources);
    this.call("begin", signature);
  }

  /** Moves past the computed stage, and awaits `pace` first and while a loop goes on. Gives the arithmetic of the run so far. */
  async advance(pace: () => Promise<void>): Promise<number> {
    let work;
    do await pace();
    while ((work = this.call("advance")) === PAUSED);
    return work;
  }

  finish(outputs: readonly TensorInfo[]): Tensor[] {
    // Reading a string may grow the memory, so all are copied first.
    const copies = this.tensorsIn(this.call("finish")).map(({ bytes, shape }) => ({
      buffer: bytes.slice().buffer,
      shape,
    }));
    const seen = new Map<number, string>();
    return copies.map(({ buffer, shape }, index) => {
      const { dtype } = at(outputs, index);
      const data = dtype === "string" ? this.#readStrings(new Uint32Array(buffer), seen) : new ARRAYS[dtype](buffer);
      return { dtype, data, shape } as Tensor;
    });
  }

  end(): void {
    this.#isRunning = false;
    this.call("end");
  }

  destroy(): void {
    this.instance.guard((core) => {
      core.destroy(this.#handle);
    });
  }

  /** Reads each string once, since a small tensor can repeat a long one. */
  #readStrings(numbers: Uint32Array, seen: Map<number, string>): string[] {
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    return Array.from(numbers, (number) => {
      const text = seen.get(number) ?? decoder.decode(this.bytesIn(this.call("readString", number)).slice());
      seen.set(number, text);
      return text;
    });
  }

  #internStrings(strings: readonly string[]): Uint32Array {
    return Uint32Array.from(strings, (text) => {
      this.instance.writeText(text);
      return this.call("internString");
    });
  }

  #numbersAt(address: number, count: number): Uint32Array {
    return new Uint32Array(this.instance.memoryTo(address + 4 * count), address, count);
  }
}
