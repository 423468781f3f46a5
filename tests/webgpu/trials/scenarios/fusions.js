// What takes a single dispatch.
import { loadModel } from "tensorlane";
import { differs } from "../../../support/kernel-trials.js";
import { activation, fullyConnected, stack, withDynamicRange } from "../../../support/layers.js";
import { node } from "../../../support/onnx.js";
import { seeded } from "../../../support/random.js";
import { watched } from "../adapters.js";
import { fileOf, forEach, ramp } from "./rig.js";

const x = (...shape) => ({
  x: { shape, data: ramp(shape.reduce((count, size) => count * size)).map((value) => value / 251) },
});
const weights = (name, ...shape) => ({ name, ...x(...shape).x });

function onnx(feeds, nodes, initializers) {
  return { file: fileOf(feeds, nodes, initializers), feeds };
}

function dynamicRangeLayer() {
  const random = seeded(1);
  const input = activation(random, "float32", [1, 1, 1, 96]);
  return { file: stack(input, [withDynamicRange(random, fullyConnected(random, input, 40))]), feeds: ramp(96) };
}

const SINGLE_KERNELS = {
  "a product with its bias, residual and activation": () =>
    onnx(
      x(8, 96),
      [node("Gemm", ["x", "w", "b"], "p"), node("Add", ["p", "x"], "sum"), node("Sigmoid", "sum", "y")],
      [weights("w", 96, 96), weights("b", 96)],
    ),
  "a softmax": () => onnx(x(3, 1000), [node("Softmax", "x", "y")]),
  "a layer norm": () =>
    onnx(x(3, 384), [node("LayerNormalization", ["x", "w", "b"], "y")], [weights("w", 384), weights("b", 384)]),
  "an attention": () =>
    onnx(x(1, 2, 70, 16), [
      node("Transpose", "x", "keys", { perm: [0, 1, 3, 2] }),
      node("MatMul", ["x", "keys"], "scores"),
      node("Softmax", "scores", "shares"),
      node("MatMul", ["shares", "x"], "y"),
    ]),
  "a small layer with a dynamic range": dynamicRangeLayer,
};

export const FUSIONS = forEach(
  SINGLE_KERNELS,
  (name) => `${name} is one dispatch`,
  async (real, make) => {
    const [{ file, feeds }, { gpu, watch }] = [make(), watched(real)];
    const run = async (backend) => {
      const model = await loadModel(file, { backend, gpu });
      return (await model.run(feeds).finally(() => model.dispose())).y.data;
    };
    return [
      [differs(await run("webgpu"), await run("reference")), watch.counts.dispatches],
      [false, 1],
    ];
  },
);
