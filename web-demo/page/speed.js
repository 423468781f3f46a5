// Times a model on each backend.

/**
 * @typedef {object} Speed
 * @property {string} name
 * @property {import("tensorlane").Placement} [placement]
 * @property {number} [milliseconds] The median of its runs.
 * @property {string} [obstacle] Or else, why it was not timed.
 */

/**
 * @typedef {object} Trial
 * @property {import("./demo.js").Subject} subject
 * @property {(runner: import("./demo.js").Runner) => Promise<unknown>} run
 * @property {AbortSignal} signal
 */

const MOST_RUNS = 30;
const BUDGET_MILLISECONDS = 600;
/**
 * A run cannot be interrupted, so a model that is slower than this would hold the worker too long on the reference
 * backend.
 */
const SLOWEST_FOR_REFERENCE = 100;

/**
 * @param {Trial} trial
 * @param {import("tensorlane").LoadOptions} options
 */
async function measure({ subject, run, signal }, options) {
  const model = await subject.load({ ...options, worker: true, signal });
  try {
    // A first run compiles and allocates, so it is not timed. On the reference backend, that cost is too small to
    // matter.
    if (options.backend !== "reference") await run(model);
    const times = [];
    const end = performance.now() + BUDGET_MILLISECONDS;
    do {
      const start = performance.now();
      await run(model);
      times.push(performance.now() - start);
    } while (times.length < MOST_RUNS && performance.now() < end);
    return { placement: model.placement, milliseconds: times.sort((a, b) => a - b)[times.length >> 1] };
  } finally {
    await model.dispose();
  }
}

/**
 * Gives each backend's speed as it is measured, or the reason that it has none.
 * @param {Trial} trial
 * @returns {AsyncGenerator<Speed>}
 */
export async function* measureSpeeds(trial) {
  async function attempt(name, options) {
    const result = await measure(trial, options).catch((error) => ({ obstacle: error.message }));
    trial.signal.throwIfAborted();
    return { name, ...result };
  }
  yield attempt("WebNN", { backend: "webnn" });
  yield attempt("WebGPU", { backend: "webgpu" });
  const wasm = await attempt("WebAssembly", { backend: "wasm" });
  yield wasm;
  if (wasm.placement?.threads > 1) yield attempt("WebAssembly, 1 thread", { backend: "wasm", threads: 1 });
  yield wasm.milliseconds > SLOWEST_FOR_REFERENCE
    ? { name: "Reference", obstacle: "Its plain loops would take too long on this model." }
    : attempt("Reference", { backend: "reference" });
}
