// The page's side of the benchmark: one runtime on one model. Call these in order, on a fresh page.

import { checkModel, readCorpusFile, readTensors } from "../../support/corpus-page.js";
import { observeMemory, observeThreads } from "./observe.js";
import { start } from "./runtimes.js";

const MIN_RUNS = 5;

let entry, inputs, runOptions, load, timedModel;

/**
 * Goes from importing the runtime to its first outputs; the model and its inputs are fetched beforehand.
 * A runtime that cannot start throws, whereas one that cannot run this model gives `{ failure }`.
 */
export async function firstResult({ runtime, backend, threads, model }) {
  entry = model;
  const [{ signature, steps }] = entry.cases;
  inputs = await readTensors(steps[0].inputs, readCorpusFile);
  runOptions = signature === null ? {} : { signature };
  const response = await fetch(entry.url);
  if (!response.ok) throw new Error(`${entry.url}: status ${response.status}`);
  const bytes = new Uint8Array(await response.arrayBuffer());
  const [memoryBytes, threadCount] = [observeMemory(), observeThreads()];

  const began = performance.now();
  const loadBytes = await start[runtime](threads, backend);
  load = () => loadBytes(bytes);
  let loaded;
  try {
    loaded = await load();
    await loaded.run(inputs, runOptions);
  } catch (error) {
    return { failure: error.message };
  }
  const result = { firstResultMs: performance.now() - began, memoryBytes: memoryBytes(), threads: threadCount() };
  await loaded.dispose();
  return result;
}

/** The corpus's verdict on the outputs. */
export const check = () => checkModel(entry, { load, read: readCorpusFile });

/** Runs the model again and again for about `duration` ms, and gives each run's time. */
export async function timeRuns(duration) {
  timedModel ??= await load();
  const times = [];
  const end = performance.now() + duration;
  while (times.length < MIN_RUNS || performance.now() < end) {
    const began = performance.now();
    await timedModel.run(inputs, runOptions);
    times.push(performance.now() - began);
  }
  return times;
}
