import type { Sink } from "../util/sink.js";
import type { Asset, Variant } from "./assets.js";

/** The default export of Emscripten's glue. It gives the `Module` of js/wasm/types.ts. A thread passes no settings. */
export type CoreFactory = (settings?: {
  createSharedMemory(wanted: Required<WebAssembly.MemoryDescriptor>): WebAssembly.Memory;
  startThread(): unknown;
  instantiateWasm(
    imports: WebAssembly.Imports,
    done: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
  ): void;
}) => Promise<object>;

export type Post = (message: unknown, transfer?: ArrayBuffer[]) => void;

export interface WorkerLink {
  post: Post;
  /** Sets whether the worker keeps the process alive. */
  hold(isNeeded: boolean): void;
  stop(): void;
}

/** Where the option `cache` keeps its files. Each method rejects if it cannot do its work. */
export interface Store {
  read(folder: string, name: string): Promise<Blob | Uint8Array<ArrayBuffer>>;
  /** A reader finds the whole of the new file, or what was there before. */
  write(folder: string, name: string, bytes: Uint8Array<ArrayBuffer>): Promise<void>;
  /** Deletes the folder's other files. */
  prune(folder: string, kept: readonly string[]): Promise<void>;
}

/** What differs between Node and the web. "#platform" names one implementation in each bundle. */
export interface Platform {
  name: "browser" | "node";
  glue(variant: Variant): CoreFactory;
  /** Gives the file's default URL, which a host may override. The paths are literal, for bundlers to follow. */
  assetUrl(asset: Asset): URL;
  /** Mends the URL of one of the package's files, where a bundler or a development server has made it wrong. */
  mendUrl(url: URL, name: string): URL;
  resolve(location: string | URL): URL;
  /** Starts a thread's worker, which the glue then takes over. */
  startThread(url: URL, variant: Variant): unknown;
  cores(): number;
  /** Why no worker can be started here, if none can. */
  workerObstacle?(): string | undefined;
  /** Why workers cannot share memory here, if they cannot. */
  threadObstacle?(): string | undefined;
  /** The bytes that the process may still reserve, where the platform can tell. */
  freeAddressSpace?(): number;
  /** Whether the engine needs what `keep_tiles_low` in src/backends/cpu/simd/tiles.h describes. */
  hoistsLoads?: boolean;
  /** Advice to append to the error when even the plain build's memory is refused. */
  memoryAdvice?: string;
  /** Lets the process exit while the worker lives. */
  releaseWorker?(worker: Worker): void;
  /** Starts js/execution/worker/main.ts. `fail` is called if it cannot start, or dies. */
  startWorker(url: URL, receive: (message: unknown) => void, fail: (error: unknown) => void): WorkerLink;
  /** Listens to the parent from within that worker, and gives a function that posts to it. */
  linkToParent(receive: (message: unknown) => void): Post;
  /**
   * Gives a key for a location. The key changes with the contents, if the platform can tell that without reading them.
   */
  identify(location: string): Promise<string>;
  /** Reads a path or a file URL, into the result or else into the `sink`. Gives nothing for a location that must be fetched. */
  readLocalFile?(location: string, signal?: AbortSignal, sink?: Sink): Promise<Uint8Array> | undefined;
  /**
   * Finds a file in the folder of a model on disk. The promise gives nothing if the file leads out of that folder, and there is
   * no promise for a location that must be fetched.
   */
  findBeside?(location: string, parts: readonly string[]): Promise<string | undefined> | undefined;
}
