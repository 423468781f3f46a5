// How "auto" chooses, on any real implementation of WebNN. Each scenario gives what it found and what is expected.
// The clock is rigged, so that the outcome does not depend on how fast the machine is.
import { loadModel } from "tensorlane";

const [BATCH, UNITS] = [64, 128];

/** tests/webgpu has the scenarios in which WebGPU takes part. */
const ofWebnn = ({ reasons, ...rest }) => ({
  ...rest,
  reasons: reasons.filter(({ code }) => !code.startsWith("webgpu")),
});

/**
 * Loads the accumulator under "auto". On the rigged clock, wasm takes 1 ms and the device takes `deviceTime`.
 * `seen` has the contexts that were created and the number of dispatches.
 */
async function rig({ ml, MLGraphBuilder }, source, { deviceTime, isWrong, failsToBuild }) {
  let now = 0;
  performance.now = () => ++now;
  const seen = { contexts: [], destroyed: 0, dispatches: 0 };
  async function createContext(options) {
    const context = await ml.createContext(options);
    const { dispatch, destroy } = context;
    context.dispatch = (...args) => {
      seen.dispatches++;
      now += deviceTime - 1;
      return dispatch.apply(context, args);
    };
    context.destroy = () => {
      seen.destroyed++;
      destroy.call(context);
    };
    seen.contexts.push(context);
    return context;
  }
  class Builder extends MLGraphBuilder {
    gemm(a, ...rest) {
      return super.gemm(isWrong ? this.neg(a) : a, ...rest);
    }
    build(outputs) {
      return failsToBuild ? Promise.reject(new Error("out of luck")) : super.build(outputs);
    }
  }
  const model = await loadModel(source, { threads: 1, webnn: { ml: { createContext }, MLGraphBuilder: Builder } });

  // The model adds up its inputs, so a trial that touched its state, or a run that was lost, would show in every later run.
  let total = 0;
  async function run({ value = 1, steps = 1 } = {}) {
    const data = Float32Array.from({ length: BATCH * steps * UNITS }, (_, index) => value * (index % 2));
    const { y } = await model.run({ x: { data, shape: [BATCH, steps, UNITS] } });
    total += value * steps;
    if (y.data.at(-1) !== total) throw new Error(`${model.placement.backend} gave ${y.data.at(-1)}, not ${total}`);
    return summary();
  }
  const summary = () =>
    [model.placement.backend, ...ofWebnn(model.placement).reasons.map(({ code }) => code)].join(" ");
  /** The runs follow each other at once, as in a benchmark. */
  async function settle(options) {
    let found;
    do found = await run(options);
    while (found.endsWith("deferred"));
    return found;
  }
  return { model, seen, run, settle, summary };
}

export const AUTO_SCENARIOS = {
  async "a device that agrees and is faster takes over, after the first result"(api, { accumulator }) {
    const { seen, run, settle } = await rig(api, accumulator, { deviceTime: 0.5 });
    const found = [await run(), seen.contexts.length, await settle(), await run(), seen.destroyed];
    return [found, ["wasm webnn-deferred", 0, "webnn", "webnn", 0]];
  },

  async "a device that is slower is freed, and the reason has both times"(api, { accumulator }) {
    const { model, seen, run, settle } = await rig(api, accumulator, { deviceTime: 3 });
    await settle();
    const { dispatches } = seen;
    for (let round = 0; round < 4; round++) await run({ steps: 2 });
    const message = "WebNN was not clearly faster in a trial: it took 3 ms, and wasm took 1 ms";
    return [
      [ofWebnn(model.placement), seen.dispatches, seen.contexts.length, seen.destroyed],
      [{ backend: "wasm", threads: 1, reasons: [{ code: "webnn-slower", message }] }, dispatches, 1, 1],
    ];
  },

  async "a trial ends while the model is idle"(api, { accumulator }) {
    const { run, summary } = await rig(api, accumulator, { deviceTime: 0.9 });
    await run();
    while (summary().endsWith("deferred")) await new Promise((resolve) => setTimeout(resolve, 5));
    return [summary(), "wasm webnn-slower"];
  },

  async "a faster device that answers wrongly never gives a result"(api, { accumulator }) {
    const { model, seen, settle } = await rig(api, accumulator, { deviceTime: 0.1, isWrong: true });
    const found = [await settle(), model.placement.reasons[0].message, seen.destroyed];
    return [found, ["wasm webnn-mismatch", 'WebNN gave -1 where wasm gave 1, at index 1 of "y"', 1]];
  },

  async "a device that agreed only on a warm-up of zeros is checked again"(api, { accumulator }) {
    const { run, settle } = await rig(api, accumulator, { deviceTime: 0.1, isWrong: true });
    return [
      [await settle({ value: 0 }), await run(), await run()],
      ["webnn", "wasm webnn-mismatch", "wasm webnn-mismatch"],
    ];
  },

  async "other shapes get a trial once they repeat"(api, { accumulator }) {
    const { model, run, settle } = await rig(api, accumulator, { deviceTime: 0.5 });
    await settle();
    await run({ steps: 2 });
    const found = [model.placement.reasons[0].message, await run(), await settle({ steps: 2 })];
    return [found, ["These shapes are new. WebNN will be tried if they repeat", "webnn", "webnn"]];
  },

  async "a failed build leaves the model on wasm"(api, { accumulator }) {
    const { model, seen, settle } = await rig(api, accumulator, { failsToBuild: true });
    const found = [await settle(), model.placement.reasons[0].message, seen.destroyed];
    return [found, ["wasm webnn-failed", "WebNN's build failed: out of luck", 1]];
  },

  async "a context that is lost in a run loses neither the run nor the state"(api, { accumulator }) {
    const { seen, run, settle } = await rig(api, accumulator, { deviceTime: 0.5 });
    await settle();
    const [context] = seen.contexts;
    const { dispatch } = context;
    context.dispatch = (...args) => {
      dispatch(...args);
      context.destroy();
    };
    return [[await run(), await run()], Array(2).fill("wasm webnn-failed")];
  },

  async "disposing of a model during its trial frees the device"(api, { accumulator }) {
    const { model, seen, run } = await rig(api, accumulator, { deviceTime: 0.5 });
    while (seen.contexts.length === 0) await run();
    await model.dispose();
    while (seen.destroyed === 0) await new Promise((resolve) => setTimeout(resolve, 5));
    return [
      [seen.contexts.length, seen.destroyed],
      [1, 1],
    ];
  },

  async "a model that is too small to gain never starts a device"(api, { negate }) {
    const { model, seen } = await rig(api, negate, { deviceTime: 0.1 });
    for (let round = 0; round < 5; round++) await model.run(new Float32Array(4));
    await new Promise((resolve) => setTimeout(resolve, 20));
    return [
      [ofWebnn(model.placement).reasons, seen.contexts],
      [[{ code: "webnn-deferred", message: "The model is too small to gain from WebNN" }], []],
    ];
  },
};
