// The seeded layers, attentions, packed weights and NaNs that test the CPU's kernels, on the GPU.
import { loadModel } from "tensorlane";
import { buildModel } from "tensorlane/graph";
import { ATTENTION_TRIALS, drawAttention, isAttended } from "../../support/attention-trials.js";
import { BLOCK_TRIALS, tryBlocks } from "../../support/block-trials.js";
import { differs, drawStack, TRIALS } from "../../support/kernel-trials.js";
import { stack } from "../../support/layers.js";
import { NAN_TRIALS, tryNans } from "../../support/nan-trials.js";
import { ROUNDING_TRIALS, tryRounding } from "../../support/rounding-trials.js";
import { elementwise, Op, writeModel } from "../../support/tflite.js";
import { onOneDevice, plainest } from "./adapters.js";

async function runOnce(file, inputs, options) {
  const model = await loadModel(file, options);
  const outputs = await model.run(inputs).finally(() => model.dispose());
  if (model.placement.backend !== options.backend) throw new Error(model.placement.reasons[0].message);
  return outputs;
}

/** Each layer alone is within a step of the reference. Together, they must give what they gave one by one. */
async function tryStack(options, { name, dtype }, seed) {
  const { x, layers, data } = drawStack(name, dtype, seed);
  const faults = [];
  let value = data;
  for (const [index, layer] of layers.entries()) {
    const file = stack(layers[index - 1]?.y ?? x, [layer]);
    const expected = (await runOnce(file, value, { backend: "reference" })).y.data;
    value = (await runOnce(file, value, options)).y.data;
    if (differs(value, expected, 1)) faults.push(`layer ${index}`);
  }
  if (differs((await runOnce(stack(x, layers), data, options)).y.data, value, 0)) faults.push("the layers together");
  return faults;
}

async function tryAttention(options, trial, seed) {
  const { g, y, expected } = drawAttention(trial, seed);
  return isAttended((await runOnce(g.file(), g.feeds, options))[y].data, expected) ? [] : ["wrong"];
}

/** In float32, 0.1 and 0.2 are a little over, so the quotients are just under 10 and 30. The values are LiteRT's. */
async function tryFloorDivision(options) {
  const inputs = { a: Float32Array.of(1, 6, 0.3, -7.5), b: Float32Array.of(0.1, 0.2, 0.1, 2.5) };
  const { y } = await runOnce(writeModel(elementwise(Op.FLOOR_DIV, ["a", "b"])), inputs, options);
  return y.data.join() === "9,29,3,-3" ? [] : [y.data.join()];
}

const inPlaceOfWasm = (options) => (file, own) => loadModel(file, own.backend === "wasm" ? options : own);
const withSeeds = (trials, seeds, attempt) =>
  trials.flatMap((trial) =>
    Array.from({ length: seeds }, (_, seed) => [
      `${trial.name}, ${trial.dtype ?? "any"}, seed ${seed}`,
      (options) => attempt(options, trial, seed),
    ]),
  );

/** Each has a name, and a function that takes the options of a load and gives the faults. */
export const KERNEL_TRIALS = [
  ["a floor division", tryFloorDivision],
  ...withSeeds(TRIALS, 10, tryStack),
  ...withSeeds(ATTENTION_TRIALS, 10, tryAttention),
  ...BLOCK_TRIALS.map((trial) => [
    JSON.stringify(trial),
    (options) => tryBlocks(buildModel, { ...trial, seeds: 5 }, [options]),
  ]),
  ...NAN_TRIALS.map((name) => [`NaNs in ${name}`, (options) => tryNans(inPlaceOfWasm(options), name)]),
  ...ROUNDING_TRIALS.map((trial) => [
    `rounding ${trial.dtype} in ${trial.name}`,
    (options) => tryRounding(inPlaceOfWasm(options), trial),
  ]),
];

export async function judgeKernels(host, indices, { isPlain } = {}) {
  const gpu = isPlain ? plainest(host.gpu) : host.gpu;
  const faults = [];
  await onOneDevice(gpu, async () => {
    for (const [name, attempt] of indices.map((index) => KERNEL_TRIALS[index])) {
      const found = await attempt({ backend: "webgpu", gpu }).catch((error) => [error]);
      faults.push(...found.map((fault) => `${name}: ${fault}`));
    }
  });
  return faults;
}
