// What onnx-trial.js does, except that each timed run has a shape that the runtime has not seen.

import { entry, inputs, loaded } from "./onnx-trial.js";

export { check, firstResult } from "./onnx-trial.js";

/** Repeats or cuts each row of a tensor, to give its last axis this size. */
function resized({ dtype, shape, data }, size) {
  const length = shape.at(-1);
  const element = (_, index) => data[Math.floor(index / size) * length + ((index % size) % length)];
  return { dtype, shape: shape.with(-1, size), data: new data.constructor((data.length / length) * size).map(element) };
}

/** Runs the model once at each of the next turn's sizes, and gives the mean time. */
export async function timeRuns() {
  const runs = entry.sizesByTurn
    .shift()
    .map((size) => Object.fromEntries(Object.entries(inputs).map(([name, tensor]) => [name, resized(tensor, size)])));
  const began = performance.now();
  for (const each of runs) await loaded.run(each);
  return [(performance.now() - began) / runs.length];
}
