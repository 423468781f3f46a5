import type { CoreFactory } from "../core/types.js";
import type { Variant } from "../core/variants.js";

/** What differs between Node and the web. "#platform" names one implementation in each bundle. */
export interface Platform {
  /** Starts to import a build's glue, and says where its wasm is. The paths are literal, for bundlers to follow. */
  files(variant: Variant): { glue: Promise<{ default: CoreFactory }>; wasm: URL };
  compileWasm(url: URL): Promise<WebAssembly.Module>;
  cores(): number;
  /** Why workers cannot share memory here, if they cannot. */
  threadObstacle(): string | undefined;
  /** Lets the process exit while the worker lives. */
  releaseWorker?(worker: Worker): void;
  /** Reads a path or a file URL. Gives nothing for a location that must be fetched. */
  readLocalFile?(location: string, signal?: AbortSignal): Promise<Uint8Array> | undefined;
}
