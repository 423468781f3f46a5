// What the scenarios share.
import { loadModel } from "tensorlane";
import { afterEachCall } from "../../../support/gpu-watch.js";
import { writeOnnx } from "../../../support/onnx.js";
import { ACCUMULATOR } from "../../../support/tflite.js";
import { watched } from "../adapters.js";

export const [BATCH, UNITS] = [64, 128];
export const pause = () => new Promise((resolve) => setTimeout(resolve, 5));
export const ramp = (length) => Float32Array.from({ length }, (_, index) => index % 251);
export const codeOf = (promise) =>
  promise.then(
    () => "no error",
    ({ code }) => code,
  );
export const messageOf = (promise) =>
  promise.then(
    () => "no error",
    ({ code, message }) => `[${code}] ${message}`,
  );

/** An ONNX file whose inputs have the types of `feeds`, and whose output is "y". */
export function fileOf(feeds, nodes, initializers = []) {
  const inputs = Object.entries(feeds).map(([name, { dtype = "float32", shape }]) => ({ name, dtype, shape }));
  return writeOnnx({ nodes, initializers, inputs, outputs: [{ name: "y" }] });
}

/** Loads the accumulator. On the rigged clock, wasm takes 1 ms and the GPU takes `gpuTime`. */
export async function rig(real, { gpuTime = 0.5, change = () => {}, ...options } = {}) {
  let now = 0;
  performance.now = () => ++now;
  const { gpu, watch } = watched(real, (device) => {
    afterEachCall(device.queue, "submit", () => (now += gpuTime - 1));
    change(device);
  });
  const clock = { pass: (time) => (now += time) };
  const model = await loadModel(ACCUMULATOR, { threads: 1, gpu, ...options });
  const reasons = () => model.placement.reasons.filter(({ code }) => code !== "webnn-unavailable");
  const summary = () => [model.placement.backend, ...reasons().map(({ code }) => code)].join(" ");

  // The model adds up its inputs, so a trial that touched its state, or a run that was lost, would show in every later run.
  let total = 0;
  async function run() {
    const data = Float32Array.from({ length: BATCH * UNITS }, (_, index) => index % 2);
    const { y } = await model.run({ x: { data, shape: [BATCH, 1, UNITS] } });
    total++;
    if (y.data.at(-1) !== total) throw new Error(`${model.placement.backend} gave ${y.data.at(-1)}, not ${total}`);
    return summary();
  }
  async function settle() {
    while ((await run()).includes("deferred") && model.placement.backend === "wasm") await pause();
    return summary();
  }
  return { model, watch, clock, run, settle, reasons };
}

export const forEach = (table, describe, scenario) =>
  Object.fromEntries(Object.entries(table).map(([name, item]) => [describe(name), (gpu) => scenario(gpu, item)]));
