// What the other entry points need of the main bundle, which has the only wasm instance. It is not part of the API.
import type { Upload } from "../execution/upload.js";
import type { readArchive } from "../io/archive.js";
import type { withCache } from "../io/cache/load.js";
import type { WholeModel } from "../io/external.js";
import type { ModelFile, ReadOptions } from "../io/source.js";
import type { BuildOptions, InspectOptions, Model, ModelSource, RunOptions, TensorInfo } from "../types.js";
import type { Checker } from "../wasm/checker.js";

/** A recipe that has been compiled for wasm. */
export interface Executable {
  inputs: readonly TensorInfo[];
  outputs: readonly TensorInfo[];
  /** Runs the recipe, and trusts that the tensors are as described. */
  run(inputs: readonly { data: Uint8Array; shape: readonly number[] }[], outputs: readonly Uint8Array[]): void;
  dispose(): void;
}

/** A model's worker, which can import one of the package's scripts. */
export interface ScriptHost {
  load(url: string): Promise<void>;
  /** Calls the script in the model's turn, with the model and `others` of the same worker, whose turns the caller keeps. */
  call(
    url: string,
    others: readonly Model[],
    request: unknown,
    transfer: object[],
    options: RunOptions,
  ): Promise<unknown>;
}

export interface Internals {
  /** Gives the `WebAssembly.Module` of this name that the program has passed to `configure`, if any. */
  givenModule(name: "pixels"): object | undefined;
  /** `shipped` gives the default URL of one of the package's files, which a host may override. */
  locateNamed(name: string, shipped: () => URL): URL;
  /**
   * Compiles a wasm file of another entry point. It gives a `WebAssembly.Module`, a type that Node's own declarations
   * lack.
   */
  compileFile(name: string, shipped: () => URL, signal?: AbortSignal): Promise<object>;
  compileRecipe(recipe: readonly Uint8Array[], threads: BuildOptions["threads"]): Promise<Executable>;
  /** Whether a string is a path, which has no query, rather than a URL. */
  isPath(location: string): boolean;
  loadChecker(signal?: AbortSignal): Promise<Checker>;
  /** Reads a model and its external files, and throws unless it starts as a model does. */
  fetchWhole(source: ModelSource, options: InspectOptions): Promise<WholeModel>;
  /** Reads the external files that a model names, in the order of their names. */
  fetchExternal(
    source: ModelSource,
    file: ModelFile,
    names: readonly string[],
    options: InspectOptions,
  ): Promise<Uint8Array[]>;
  readArchive: typeof readArchive;
  requireAttached(bytes: Uint8Array): void;
  /** With the option `cache`, the file is stored by itself, unless the options come from `withCache`. */
  readSource(source: ModelSource, options: ReadOptions): Promise<ModelFile>;
  withCache: typeof withCache;
  /** `write` gives the parts of a recipe. It may first write constants to the upload. */
  openRecipe(
    write: (checker: Checker, upload: Upload) => Promise<readonly Uint8Array[]>,
    options: BuildOptions,
  ): Promise<Model>;
}
