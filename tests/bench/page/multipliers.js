// Each runtime's float32 product of an input with weights that it already holds. A call pays for copying the input in
// and the result out, and runs on the page's own thread.

import { seeded } from "../../support/random.js";
import { Op, writeModel } from "../../support/tflite.js";
import { start } from "./runtimes.js";

function draw(length, seed) {
  const random = seeded(seed);
  return Float32Array.from({ length }, () => random.real(-1, 1));
}

/** The weights are [columns, depth]. */
const operands = ([rows, depth, columns]) => ({ x: draw(rows * depth, 1), weights: draw(columns * depth, 2) });

async function asModel(runtime) {
  const load = await start[runtime](1, "wasm");
  return async ([rows, depth, columns]) => {
    const { x, weights } = operands([rows, depth, columns]);
    const model = await load(
      writeModel({
        tensors: [
          { name: "x", shape: [rows, depth] },
          { name: "weights", shape: [columns, depth], data: weights },
          { name: "y", shape: [rows, columns] },
        ],
        inputs: [0],
        outputs: [2],
        operators: [{ op: Op.FULLY_CONNECTED, inputs: [0, 1, -1], outputs: [2], options: { tag: 8, fields: [] } }],
      }),
    );
    return async () => (await model.run({ x: { data: x, shape: [rows, depth] } }, {})).y.data;
  };
}

/** jax-js writes another kernel for each layout of the weights. */
async function inJax(isDepthLast) {
  const { defaultDevice, init, jit, numpy: np } = await import("/node_modules/@jax-js/jax/dist/index.js");
  await init("wasm");
  defaultDevice("wasm");
  return ([rows, depth, columns]) => {
    const { x, weights } = operands([rows, depth, columns]);
    const held = isDepthLast
      ? np.array(weights, { shape: [columns, depth] })
      : np.array(
          weights.map((_, index) => weights[(index % columns) * depth + Math.floor(index / columns)]),
          { shape: [depth, columns] },
        );
    const product = jit((a, b) => np.matmul(a, isDepthLast ? b.transpose() : b));
    // An asynchronous read would share the work among a worker for each core.
    return () => product(np.array(x, { shape: [rows, depth] }), held.ref).dataSync();
  };
}

/** Each gives a function that takes the sizes, and gives a function that multiplies. */
export const MULTIPLIERS = {
  tensorlane: () => asModel("tensorlane"),
  litert: () => asModel("litert"),
  jax: () => inJax(false),
  jaxDepthLast: () => inJax(true),
};
