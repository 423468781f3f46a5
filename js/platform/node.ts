import { readFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import type { Worker as NodeWorker } from "node:worker_threads";
import { TensorlaneError } from "../errors.js";
import type { Platform } from "./types.js";

async function readModelFile(path: string | URL, signal?: AbortSignal): Promise<Uint8Array> {
  try {
    return await readFile(path, { signal });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") throw new Error("no such file", { cause: error });
    if (code === "ERR_FS_FILE_TOO_LARGE") throw new TensorlaneError("limit-exceeded", message);
    throw error;
  }
}

export const platform: Platform = {
  // Node always has shared memory.
  files: (variant) =>
    variant === "relaxed"
      ? { glue: import("./wasm/relaxed.node.glue.js"), wasm: new URL("./wasm/relaxed.wasm", import.meta.url) }
      : { glue: import("./wasm/fixed.node.glue.js"), wasm: new URL("./wasm/fixed.wasm", import.meta.url) },

  compileWasm: async (url) => WebAssembly.compile(await readFile(url)),

  cores: availableParallelism,

  threadObstacle: () => undefined,

  releaseWorker(worker) {
    (worker as unknown as NodeWorker).unref();
  },

  readLocalFile(location, signal) {
    if (/^(https?|data|blob):/i.test(location)) return undefined;
    return readModelFile(/^file:/i.test(location) ? new URL(location) : location, signal);
  },
};
