// The page's side of the benchmark: one runtime on one model. Call these in order, on a fresh page.

import { checkModel, fetchBytes, readTensors } from "../../support/corpus-page.js";
import { observeGpu } from "./gpu-work.js";
import { observeMemory, observeThreads } from "./observe.js";
import { profileRuns } from "./profile.js";
import { start } from "./runtimes.js";
import { timeCalls } from "./timing.js";

let entry, inputs, runOptions, load, timedModel;

const read = (path) => fetchBytes(entry.base + path);

/**
 * Goes from importing the runtime to its first outputs; the model and its inputs are fetched beforehand.
 * A runtime that cannot start throws, whereas one that cannot run this model gives `{ failure }`.
 */
export async function firstResult({ runtime, backend, threads, model }) {
  entry = model;
  const [{ signature, steps }] = entry.cases;
  inputs = await readTensors(steps[0].inputs, read);
  runOptions = signature === null ? {} : { signature };
  const bytes = await fetchBytes(entry.url);
  const [memoryBytes, threadCount, gpuWork] = [observeMemory(), observeThreads(), observeGpu(backend)];

  const began = performance.now();
  const loadBytes = await start[runtime](threads, backend);
  load = () => loadBytes(bytes, Object.keys(steps[0].outputs));
  let loaded;
  try {
    loaded = await load();
    await loaded.run(inputs, runOptions);
  } catch (error) {
    return { failure: error.message };
  }
  const result = { firstResultMs: performance.now() - began, memoryBytes: memoryBytes(), threads: threadCount() };
  Object.assign(result, await gpuWork(() => loaded.run(inputs, runOptions)));
  await loaded.dispose();
  return result;
}

/** The corpus's verdict on the outputs. */
export const check = () => checkModel(entry, { load, read });

const run = () => timedModel.run(inputs, runOptions);

/** Runs the model again and again for about `duration` ms, and gives samples of a run's time. */
export async function timeRuns(duration) {
  timedModel ??= await load();
  return timeCalls(run, duration);
}

export const profile = () => profileRuns(timedModel, run);
