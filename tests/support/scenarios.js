// What must hold on every backend. It runs in Node and in pages, so each scenario gives plain data for a test to judge.
import { loadModel } from "tensorlane";

const range = (count) => Array.from({ length: count }, (_, index) => index);
const outcomeOf = (promise) =>
  promise.then(
    ({ y }) => y.data[0],
    (error) => error.code ?? error,
  );

/** Each takes `{ negate, runningSum }`, which are model sources, and load options. It gives `[found, expected]`. */
export const SCENARIOS = {
  async "50 overlapping runs each get their own answer"({ negate }, options) {
    const model = await loadModel(negate, { ...options, concurrency: 4 });
    const reused = new Float32Array(4);
    const runs = range(50).map((index) => outcomeOf(model.run(reused.fill(index + 1))));
    const disposals = [model.dispose(), model.dispose(), outcomeOf(model.run(reused))];
    return [
      await Promise.all([...runs, disposals[2], ...disposals.slice(0, 2).map((each) => each.then(() => "freed"))]),
      [...range(50).map((index) => -1 - index), "disposed", "freed", "freed"],
    ];
  },

  async "a stateful model keeps the order of its calls, whatever the concurrency"({ runningSum }, options) {
    const model = await loadModel(runningSum, { ...options, concurrency: 8 });
    const fork = await model.fork();
    const add = (to, value) => outcomeOf(to.run(Float32Array.of(value)));
    const found = await Promise.all([
      add(model, 1),
      add(fork, 10),
      add(model, 2),
      model.reset().then(() => "reset"),
      add(model, 4),
      add(fork, 20),
    ]);
    await Promise.all([model.dispose(), fork.dispose()]);
    return [found, [1, 10, 3, "reset", 4, 30]];
  },

  async "a full queue refuses one more run, and an aborted run leaves it"({ negate }, options) {
    const model = await loadModel(negate, { ...options, maxQueue: 2 });
    const controller = new AbortController();
    const run = (value, signal) => outcomeOf(model.run(new Float32Array(4).fill(value), { signal }));
    const runs = [run(1), run(2, controller.signal), run(3), run(4)];
    controller.abort("not wanted");
    const found = await Promise.all([...runs, run(5)]);
    await model.dispose();
    return [found, [-1, "not wanted", -3, "limit-exceeded", -5]];
  },

  async "a run that is aborted in flight either ends or leaves the state as it was"({ runningSum }, options) {
    const model = await loadModel(runningSum, options);
    await model.run(Float32Array.of(1));
    const controller = new AbortController();
    const aborted = outcomeOf(model.run(Float32Array.of(100), { signal: controller.signal }));
    controller.abort("not wanted");
    const found = [await aborted, await outcomeOf(model.run(Float32Array.of(2)))];
    await model.dispose();
    // Wasm on the calling thread is done before the call returns.
    return [found, options.backend === "webnn" || options.worker ? ["not wanted", 3] : [101, 103]];
  },

  async "a bad input fails alone"({ negate }, options) {
    const model = await loadModel(negate, options);
    const found = await Promise.all([4, 3, 4].map((length) => outcomeOf(model.run(new Float32Array(length).fill(1)))));
    await model.dispose();
    return [found, [-1, "invalid-input", -1]];
  },
};

/**
 * Aborts runs that wait in a worker behind a busy one, of the same model and of a fork. If one of them ran, it would
 * hold the worker for many minutes. Gives `[found, expected]`.
 */
export async function abortWaitingRuns(cubic) {
  const model = await loadModel(cubic, { backend: "reference", worker: true, concurrency: 4 });
  const [fork, controller] = [await model.fork(), new AbortController()];
  const run = (on, size, signal) => outcomeOf(on.run(Array(2).fill(new Float32Array(size).fill(1)), { signal }));
  const { signal } = controller;
  const runs = [run(model, 500, new AbortController().signal), run(model, 8000, signal), run(fork, 8000, signal)];
  // The first run has begun by then, so the abort arrives while the worker cannot read it.
  await new Promise((resolve) => setTimeout(resolve, 10));
  controller.abort("not wanted");
  const found = await Promise.all([...runs, run(model, 2), run(fork, 3)]);
  await Promise.all([model.dispose(), fork.dispose()]);
  return [found, [2000, "not wanted", "not wanted", 8, 12]];
}
