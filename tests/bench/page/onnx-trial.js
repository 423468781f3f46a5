// What trial.js does, for an ONNX model with onnxruntime's recorded answers. The first of its runs is the one timed.

import { decodeTensors, furthest, limitOf } from "../../onnx/models/judge.js";
import { observeGpu } from "./gpu-work.js";
import { observeMemory, observeThreads } from "./observe.js";
import { profileRuns } from "./profile.js";
import { start } from "./runtimes.js";
import { timeCalls } from "./timing.js";

export let entry, inputs, loaded;
let steps, outputs;

/** Goes from importing the runtime to its first outputs. The runtime fetches the model itself. */
export async function firstResult({ runtime, backend, threads, model }) {
  entry = model;
  steps = await (await fetch(model.answers)).json();
  inputs = decodeTensors(steps[0].inputs);
  const [memoryBytes, threadCount, gpuWork] = [observeMemory(), observeThreads(), observeGpu(backend)];

  const began = performance.now();
  const load = await start[runtime](threads, backend);
  try {
    loaded = await load(model.url, Object.keys(steps[0].outputs));
    outputs = await loaded.run(inputs);
  } catch (error) {
    return { failure: String(error.message ?? error) };
  }
  const result = { firstResultMs: performance.now() - began, memoryBytes: memoryBytes(), threads: threadCount() };
  return { ...result, ...(await gpuWork(run)) };
}

export function check() {
  try {
    const { output, distance } = furthest(outputs, steps[0]);
    return distance <= limitOf(steps)
      ? { status: "pass" }
      : { message: `${output} is off by ${distance} of its largest value` };
  } catch ({ message }) {
    return { message };
  }
}

const run = () => loaded.run(inputs);

export const timeRuns = (duration) => timeCalls(run, duration);

export const profile = () => profileRuns(loaded, run);
