import { open, readFile, stat } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { pathToFileURL } from "node:url";
import { parentPort, type Worker as NodeWorker } from "node:worker_threads";
import fixed from "#glue/fixed.node";
import plain from "#glue/plain.web";
import relaxed from "#glue/relaxed.node";
import { TensorlaneError } from "../errors.js";
import type { Sink } from "../util/sink.js";
import { freeAddressSpace, spawnWorker } from "./node-address-space.js";
import { findFile, shippedUrl } from "./node-files.js";
import { findInFolder } from "./node-folder.js";
import type { Platform } from "./types.js";

// It is no member of `platform`, so that the worker's bundle leaves it out.
export { storeFor } from "./node-store.js";

function localPath(location: string): string | URL | undefined {
  if (/^(https?|data|blob):/i.test(location)) return undefined;
  return /^file:/i.test(location) ? new URL(location) : location;
}

const READ_BYTES = 2 ** 22;

async function streamFile(path: string | URL, sink: Sink, signal?: AbortSignal): Promise<void> {
  const file = await open(path);
  try {
    // A pipe has no size.
    const { size } = await file.stat();
    sink.start(size);
    const buffer = new Uint8Array(Math.min(size || READ_BYTES, READ_BYTES));
    for (;;) {
      signal?.throwIfAborted();
      const { bytesRead } = await file.read(buffer, 0, buffer.length, null);
      if (bytesRead === 0) return;
      await sink.write(buffer.subarray(0, bytesRead));
    }
  } finally {
    await file.close();
  }
}

async function readModelFile(path: string | URL, signal?: AbortSignal, sink?: Sink): Promise<Uint8Array> {
  try {
    if (!sink) return await readFile(path, { signal });
    await streamFile(path, sink, signal);
    return new Uint8Array();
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

  hoistsLoads: process.arch === "x64" && Number.parseInt(process.versions.v8) < 13,

  memoryAdvice:
    ". Node may reserve about 10 GB of address space for it, unless it is started with --disable-wasm-trap-handler",

  releaseWorker(worker) {
    (worker as unknown as NodeWorker).unref();
  },

  readLocalFile(location, signal, sink) {
    const path = localPath(location);
    return path === undefined ? undefined : readModelFile(path, signal, sink);
  },

  findBeside(location, parts) {
    const path = localPath(location);
    return path === undefined ? undefined : findInFolder(path, parts);
  },
};
