// Loads the exporter's wasm file, and makes its calls. Each model gets its own instance, whose memory is freed with it.
import { type ErrorCode, TensorlaneError } from "#tensorlane";
import { messageOf } from "../../errors.js";
import { explainFile, HEAD_BYTES } from "../../io/file-kind.js";
import type { ModelFile } from "../../io/source.js";
import { badModel } from "../shared/errors.js";
import { internals } from "../shared/internals.js";
import { stubImports } from "../../util/stub-imports.js";
import { bytesOf } from "../../util/values.js";
import type { TosaObstacle } from "./types.js";

/** See bindings/tosa.cpp. Each call gives the address of some JSON. */
interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  reserve(size: number): number;
  recognizes_file(): number;
  take_model(): number;
  take_external_file(): number;
  open_model(): number;
  export_model(signature: number): number;
}

export interface Input {
  name: string;
  stored: number[];
  /** The declared shape, with -1 for a dynamic size. */
  pattern: number[] | null;
}

export interface Signature {
  name: string | null;
  inputs: Input[];
}

/**
 * The path is literal, for bundlers to follow. It is not in the main bundle, or bundlers would copy the file for every
 * program.
 */
const wasmUrl = () => new URL("./wasm/tosa.wasm", import.meta.url);

let compiled: WebAssembly.Module | undefined;

export class Exporter {
  readonly #exports: Exports;

  private constructor(exports: Exports) {
    this.#exports = exports;
    exports._initialize();
  }

  static async start(signal?: AbortSignal): Promise<Exporter> {
    compiled ??= await internals().compileFile("tosa.wasm", wasmUrl, signal);
    try {
      // The only import that an export calls gives seeds for random operators, which the export then refuses.
      return new Exporter(
        (await WebAssembly.instantiate(compiled, stubImports(compiled))).exports as unknown as Exports,
      );
    } catch (cause) {
      throw new TensorlaneError("backend-unavailable", `Cannot start the TOSA exporter: ${messageOf(cause)}`, {
        cause,
      });
    }
  }

  /** Gives the names of the model's external files. */
  take(model: ModelFile): string[] {
    this.#lend(model.bytes.subarray(0, HEAD_BYTES));
    if (!this.#call((exports) => exports.recognizes_file())) throw badModel(explainFile(model));
    this.#lend(model.bytes);
    return this.#call((exports) => exports.take_model()) as string[];
  }

  /** Takes those files, in the order of their names. */
  open(external: readonly Uint8Array[]): Signature[] {
    for (const file of external) {
      this.#lend(file);
      this.#call((exports) => exports.take_external_file());
    }
    return (this.#call((exports) => exports.open_model()) as { signatures: Signature[] }).signatures;
  }

  /** The file is a view of the instance's memory, and is empty if there is any obstacle. */
  export(signature: number, shapes: readonly (readonly number[])[]): { obstacles: TosaObstacle[]; file: Uint8Array } {
    this.#lend(bytesOf(Int32Array.from(shapes.flatMap((shape) => [shape.length, ...shape]))));
    const reply = this.#call((exports) => exports.export_model(signature));
    const { obstacles, address, size } = reply as { obstacles: TosaObstacle[]; address: number; size: number };
    return { obstacles, file: new Uint8Array(this.#exports.memory.buffer, address, size) };
  }

  #lend(bytes: Uint8Array): void {
    const { address } = this.#call((exports) => exports.reserve(bytes.length)) as { address: number };
    new Uint8Array(this.#exports.memory.buffer).set(bytes, address);
  }

  #call(call: (exports: Exports) => number): unknown {
    let address: number;
    try {
      address = call(this.#exports) >>> 0;
    } catch (cause) {
      throw new TensorlaneError("backend-failed", `WebAssembly failed: ${messageOf(cause)}`, { cause });
    }
    const rest = new Uint8Array(this.#exports.memory.buffer, address);
    const reply = JSON.parse(new TextDecoder().decode(rest.subarray(0, rest.indexOf(0)))) as {
      failure?: { code: ErrorCode; message: string };
    };
    if (reply.failure) throw new TensorlaneError(reply.failure.code, reply.failure.message);
    return reply;
  }
}
