import { ARRAYS } from "../dtypes.js";
import { TensorlaneError } from "../errors.js";
import type { CheckedInput } from "../inputs.js";
import type { Tensor, TensorInfo } from "../types.js";
import { at, bytesOf } from "../values.js";
import type { Instance } from "./instance.js";
import type { Calls, CoreDescription, Failure, Range, Survey } from "./types.js";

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

  /** A view of wasm memory, which is stale after the next call. */
  view({ address, size }: Range): Uint8Array {
    return new Uint8Array(this.instance.memory.buffer, address, size);
  }

  writeFile(file: Uint8Array): void {
    this.#write(this.call("reserveFile", file.length), file);
  }

  survey(): Survey {
    return JSON.parse(this.call("surveyFile")) as Survey;
  }

  open(): CoreDescription {
    return JSON.parse(this.call("openFile")) as CoreDescription;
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
    for (const { data, shape } of inputs) {
      const numbers = ArrayBuffer.isView(data)
        ? data
        : Uint32Array.from(data, (text) => this.call("internString", new TextEncoder().encode(text)));
      this.#write(this.call("addInput", signature, shape), bytesOf(numbers));
    }
    this.call("begin", signature);
  }

  finish(outputs: readonly TensorInfo[]): Tensor[] {
    return this.call("finish").map((range, index) => {
      const { dtype } = at(outputs, index);
      const { buffer } = this.view(range).slice();
      const data = dtype === "string" ? this.#readStrings(new Uint32Array(buffer)) : new ARRAYS[dtype](buffer);
      return { dtype, data, shape: range.shape } as Tensor;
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

  #readStrings(numbers: Uint32Array): string[] {
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    return Array.from(numbers, (number) => decoder.decode(this.view(this.call("readString", number)).slice()));
  }

  #write(address: number, bytes: Uint8Array): void {
    this.view({ address, size: bytes.length }).set(bytes);
  }
}
