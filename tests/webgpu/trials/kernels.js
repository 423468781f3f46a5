// The seeded layers, attentions, packed weights and NaNs that test the CPU's kernels, on the GPU.
import { loadModel } from "tensorlane";
import { buildModel } from "tensorlane/graph";
import { ATTENTION_TRIALS, drawAttention, isAttended } from "../../support/attention-trials.js";
import { BLOCK_TRIALS, tryBlocks } from "../../support/block-trials.js";
import { differs, drawStack, TRIALS } from "../../support/kernel-trials.js";
import { stack } from "../../support/layers.js";
import { NAN_TRIALS, tryNans } from "../../support/nan-trials.js";
import { ROUNDING_TRIALS, tryRounding } from "../../support/rounding-trials.js";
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
