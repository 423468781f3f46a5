import { readFile, stat } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { pathToFileURL } from "node:url";
import { parentPort, type Worker as NodeWorker } from "node:worker_threads";
import fixed from "#glue/fixed.node";
import plain from "#glue/plain.web";
import relaxed from "#glue/relaxed.node";
import { TensorlaneError } from "../errors.js";
import { freeAddressSpace, spawnWorker } from "./node-address-space.js";
import { findFile, shippedUrl } from "./node-files.js";
import type { Platform } from "./types.js";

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
  // The plain build starts no thread, so the web's glue suits Node too.
  glue: (variant) => ({ relaxed, fixed, plain })[variant],
  assetUrl: shippedUrl,
  mendUrl: findFile,
  resolve: (location) => (/^file:/i.test(String(location)) ? new URL(location) : pathToFileURL(String(location))),
  startThread: (url, variant) => spawnWorker(url, { workerData: "em-pthread", argv: [variant] }),

  startWorker(url, receive, fail) {
    const worker = spawnWorker(url, {});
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

  cores: availableParallelism,

  freeAddressSpace,

  memoryAdvice:
    ". Node may reserve about 10 GB of address space for it, unless it is started with --disable-wasm-trap-handler",

  releaseWorker(worker) {
    (worker as unknown as NodeWorker).unref();
  },

  readLocalFile(location, signal) {
    const path = localPath(location);
    return path === undefined ? undefined : readModelFile(path, signal);
  },
};
