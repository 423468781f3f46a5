import { readFile, stat } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { pathToFileURL } from "node:url";
import { parentPort, Worker as NodeWorker } from "node:worker_threads";
import fixed from "#glue/fixed.node";
import relaxed from "#glue/relaxed.node";

import { TensorlaneError } from "../errors.js";
import type { Platform } from "./types.js";

/** A worker refuses some of the flags that it would inherit, such as --input-type. */
const OWN_FLAGS = { execArgv: [] };

function localPath(location: string): string | URL | undefined {
  if (/^(https?|data|blob):/i.test(location)) return undefined;
  return /^file:/i.test(location) ? new URL(location) : location;
}

async function readModelFile(path: string | URL, signal?: AbortSignal): Promise<Uint8Array> {
  try {
    return await readFile(path, { signal });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") throw Object.assign(new Error("no such file", { cause: error }), { status: 404 });
    if (code === "ERR_FS_FILE_TOO_LARGE") throw new TensorlaneError("limit-exceeded", message);
    throw error;
  }
}

export const platform: Platform = {
  name: "node",
  // Node always has shared memory.
  glue: (variant) => (variant === "relaxed" ? relaxed : fixed),

  assetUrl(asset) {
    if (asset === "thread") return new URL("./node.thread.js", import.meta.url);
    if (asset === "worker") return new URL("./node.worker.js", import.meta.url);
    return asset === "relaxed"
      ? new URL("./wasm/relaxed.wasm", import.meta.url)
      : new URL("./wasm/fixed.wasm", import.meta.url);
  },

  resolve: (location) => (/^file:/i.test(String(location)) ? new URL(location) : pathToFileURL(String(location))),
  startThread: (url, variant) => new NodeWorker(url, { ...OWN_FLAGS, workerData: "em-pthread", argv: [variant] }),

  startWorker(url, receive, fail) {
    const worker = new NodeWorker(url, OWN_FLAGS);
    worker
      .on("message", receive)
      .on("error", fail)
      .on("exit", (code) => {
        fail(new Error(`it ended with the code ${code}`));
      });
    return {
      post(message, transfer) {
        worker.postMessage(message, transfer);
      },
      hold(isNeeded) {
        worker[isNeeded ? "ref" : "unref"]();
      },
      stop: () => void worker.terminate(),
    };
  },

  linkToParent(receive) {
    parentPort?.on("message", receive);
    return (message, transfer) => parentPort?.postMessage(message, transfer);
  },

  async identify(location) {
    const path = localPath(location);
    if (path === undefined) return location;
    const { dev, ino, size, mtimeNs, ctimeNs } = await stat(path, { bigint: true });
    return [dev, ino, size, mtimeNs, ctimeNs].join();
  },

  compileWasm: async (url) => WebAssembly.compile(await readFile(url)),

  cores: availableParallelism,

  threadObstacle: () => undefined,

  releaseWorker(worker) {
    (worker as unknown as NodeWorker).unref();
  },

  readLocalFile(location, signal) {
    const path = localPath(location);
    return path === undefined ? undefined : readModelFile(path, signal);
  },
};
