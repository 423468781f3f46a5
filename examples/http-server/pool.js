// A pool of threads that decode and classify, so that the main thread is always free to answer.
import { Piscina } from "piscina";
import { TensorlaneError } from "tensorlane";
import { createTurns } from "./turns.js";

const BLACK_PIXEL = { data: Uint8Array.of(0, 0, 0, 255), width: 1, height: 1 };

/**
 * @typedef {object} Pool
 * @property {(image: import("tensorlane/vision").ImageSource, signal?: AbortSignal) => Promise<import("tensorlane/vision").Classification[]>} classify
 *   drops the image if the signal aborts before a thread has taken it
 * @property {() => Promise<void>} destroy ends the threads, also those that are busy
 */

/**
 * Resolves once the model has run, so that an unsuitable model fails at start-up and not at each request.
 * @param {import("./options.js").Options} options
 * @returns {Promise<Pool>}
 */
export async function startPool({ model, range, workers }) {
  const threads = new Piscina({
    filename: new URL("worker.js", import.meta.url).href,
    workerData: { model, range },
    minThreads: workers,
    maxThreads: workers,
  });
  // Piscina replaces a thread that dies.
  threads.on("error", (error) => console.error(error));

  // Piscina takes a signal too, but an abort would end a busy thread, whose replacement must load the model again.
  const inTurn = createTurns(workers);

  /** @type {Pool["classify"]} */
  async function classify(image, signal) {
    const { classes, error } = await inTurn(() => threads.run(image), signal);
    if (error) throw new TensorlaneError(error.code, error.message);
    return classes;
  }

  try {
    await Promise.all(Array.from({ length: workers }, () => classify(BLACK_PIXEL)));
  } catch (error) {
    await threads.destroy();
    throw error;
  }
  return { classify, destroy: () => threads.destroy() };
}
