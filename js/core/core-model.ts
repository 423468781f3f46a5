import { ARRAYS } from "../dtypes.js";
import type { CheckedInput } from "../inputs.js";
import type { Tensor } from "../types.js";
import { at, bytesOf } from "../values.js";
import type { Instance } from "./instance.js";
import type { Calls, Description, Failure, NamedSignature, Range } from "./types.js";

/** One model inside the wasm module. It moves data in and out, and turns failures into errors. */
export class CoreModel {
  readonly signatures: readonly NamedSignature[];
  readonly #instance: Instance;
  readonly #handle: number;

  constructor(instance: Instance, file: Uint8Array) {
    this.#instance = instance;
    this.#handle = instance.guard((core) => core.create());
    try {
      this.#write(this.call("reserveFile", file.length), file);
      // Callers share the description, so it is frozen.
      const description = JSON.parse(
        this.call("openFile"),
        (_key, value) => Object.freeze(value) as unknown,
      ) as Description;
      this.signatures = description.signatures;
    } catch (error) {
      this.destroy();
      throw error;
    }
  }

  call<Name extends keyof Calls>(name: Name, ...args: Parameters<Calls[Name]>): ReturnType<Calls[Name]> {
    type Call = (handle: number, ...rest: typeof args) => ReturnType<Calls[Name]> | Failure;
    return this.#instance.guard((core) => (core[name] as Call)(this.#handle, ...args));
  }

  /** A view of wasm memory, which is stale after the next call. */
  view({ address, size }: Range): Uint8Array {
    return new Uint8Array(this.#instance.memory.buffer, address, size);
  }

  useCpu(threads: number): void {
    this.call("useCpu", threads);
  }

  rehearse(signature: number): boolean {
    return this.call("rehearse", signature);
  }

  compileStage(): void {
    this.call("compileStage");
  }

  begin(signature: number, inputs: readonly CheckedInput[]): void {
    for (const { data, shape } of inputs) this.#write(this.call("addInput", signature, shape), bytesOf(data));
    this.call("begin", signature);
  }

  finish(signature: number): Tensor[] {
    const { outputs } = at(this.signatures, signature);
    return this.call("finish").map((range, index) => {
      const { dtype } = at(outputs, index);
      return { dtype, data: new ARRAYS[dtype](this.view(range).slice().buffer), shape: range.shape } as Tensor;
    });
  }

  end(): void {
    this.call("end");
  }

  destroy(): void {
    this.#instance.guard((core) => {
      core.destroy(this.#handle);
    });
  }

  #write(address: number, bytes: Uint8Array): void {
    this.view({ address, size: bytes.length }).set(bytes);
  }
}
