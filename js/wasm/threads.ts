// Starts the workers that wasm threads run on. A thread starts at once only if its worker is loaded already,
// and Emscripten's own way of loading them never settles if one fails. So this uses its internals.
import { platform } from "#platform";
import { messageOf, printable } from "../errors.js";
import { withDeadline } from "../util/deadline.js";
import { at } from "../util/values.js";
import type { PThread } from "./types.js";
import { threadObstacle } from "./variants.js";

const MOST_AUTOMATIC_THREADS = 4;
const START_SECONDS = 20;

export class Threads {
  readonly #pthread: PThread | undefined;
  /** The core keeps its threads for good, and all models share them. */
  #workers = 0;
  /** The last attempt to add workers, which says why it failed, if it did. */
  #growth: Promise<string | undefined> = Promise.resolve(undefined);

  constructor(pthread: PThread | undefined) {
    this.#pthread = pthread;
  }

  /** Starts the workers. Gives the number of threads to use, and the reason if that is fewer than wanted. */
  async reserve(wanted: number | "auto"): Promise<{ threads: number; reason?: string }> {
    if (wanted === 1) return { threads: 1 };
    const obstacle = threadObstacle();
    if (obstacle ?? !this.#pthread) return { threads: 1, reason: obstacle ?? "This build has no threads" };
    const threads = wanted === "auto" ? Math.min(platform.cores(), MOST_AUTOMATIC_THREADS) : wanted;
    const pthread = this.#pthread;
    const reason = await (this.#growth = this.#growth.then(async (failure) => {
      if (threads - 1 <= this.#workers) return failure;
      failure ??= await startWorkers(pthread, threads - 1 - this.#workers);
      if (!failure) this.#workers = threads - 1;
      return failure;
    }));
    return reason && threads - 1 > this.#workers ? { threads: this.#workers + 1, reason } : { threads };
  }
}

/** Workers join Emscripten's list only once all are loaded, so that no thread takes a worker that is not ready. */
async function startWorkers(pthread: PThread, count: number): Promise<string | undefined> {
  const workers: Worker[] = [];
  try {
    while (workers.length < count) {
      pthread.allocateUnusedWorker();
      workers.push(at(pthread.unusedWorkers.splice(-1), 0));
    }
    const loaded = new Promise((resolve, reject) => {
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
    await withDeadline(START_SECONDS, loaded);
    for (const worker of workers) platform.releaseWorker?.(worker);
    pthread.unusedWorkers.push(...workers);
    return undefined;
  } catch (error) {
    for (const worker of workers) worker.terminate();
    return printable(`A worker for threads failed to start: ${messageOf(error)}`);
  }
}
