// Starts the workers that wasm threads run on. Creating a thread pool hangs unless its workers are loaded already,
// and Emscripten's own way of loading them never settles if one fails. So this uses its internals.
import { platform } from "#platform";
import { messageOf, printable } from "../errors.js";
import { at } from "../values.js";
import type { PThread } from "./types.js";
import { threadObstacle } from "./variants.js";

const MOST_AUTOMATIC_THREADS = 4;
const WORKER_TIMEOUT_MS = 20_000;

export class Threads {
  readonly #pthread: PThread | undefined;
  /** The core keeps one pool for each number of threads, for good. Each entry says why its workers failed, if so. */
  readonly #pools = new Map<number, Promise<string | undefined>>();

  constructor(pthread: PThread | undefined) {
    this.#pthread = pthread;
  }

  /** Readies the workers for a pool. Gives the number of threads to use, and the reason if that is less than wanted. */
  async reserve(wanted: number | "auto"): Promise<{ threads: number; reason?: string }> {
    if (wanted === 1) return { threads: 1 };
    const obstacle = threadObstacle();
    if (obstacle ?? !this.#pthread) return { threads: 1, reason: obstacle ?? "This build has no threads" };
    const threads = wanted === "auto" ? Math.min(platform.cores(), MOST_AUTOMATIC_THREADS) : wanted;
    if (!this.#pools.has(threads)) this.#pools.set(threads, startWorkers(this.#pthread, threads - 1));
    const reason = await this.#pools.get(threads);
    return reason ? { threads: 1, reason } : { threads };
  }
}

/** Workers join Emscripten's list only once all are loaded, so that no other pool takes one that is not. */
async function startWorkers(pthread: PThread, count: number): Promise<string | undefined> {
  const workers: Worker[] = [];
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    while (workers.length < count) {
      pthread.allocateUnusedWorker();
      workers.push(at(pthread.unusedWorkers.splice(-1), 0));
    }
    await new Promise((resolve, reject) => {
      timer = setTimeout(reject, WORKER_TIMEOUT_MS, new Error("it did not answer"));
      const loads = workers.map((worker) => {
        const loading = pthread.loadWasmModuleToWorker(worker);
        const { onerror } = worker;
        worker.onerror = ({ message }: Partial<ErrorEvent>) => {
          reject(new Error(message ?? "its script did not load"));
        };
        return loading.then(() => (worker.onerror = onerror));
      });
      Promise.all(loads).then(resolve, reject);
    });
    for (const worker of workers) platform.releaseWorker?.(worker);
    pthread.unusedWorkers.push(...workers);
    return undefined;
  } catch (error) {
    for (const worker of workers) worker.terminate();
    return printable(`A worker for threads failed to start: ${messageOf(error)}`);
  } finally {
    clearTimeout(timer);
  }
}
