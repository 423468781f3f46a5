// An adapter's limits.
import { loadModel } from "tensorlane";
import { buildModel } from "tensorlane/graph";
import { afterEachCall } from "../../../support/gpu-watch.js";
import { node } from "../../../support/onnx.js";
import { plainest, watched } from "../adapters.js";
import { fileOf, ramp } from "./rig.js";

/** Whether the GPU agrees with the reference on pools that keep several tensors of one size alive at once. */
async function runPools(gpu, side) {
  const feeds = { x: { shape: [1, 1, side, side], data: ramp(side * side) } };
  const pool = (type, from, to) => node(type, from, to, { kernel_shape: [3, 3], pads: [1, 1, 1, 1] });
  const nodes = [
    pool("MaxPool", "x", "a"),
    pool("MaxPool", "a", "b"),
    pool("MaxPool", "b", "c"),
    node("Sum", ["x", "a", "b", "c"], "y"),
  ];
  const run = async (backend) => {
    const model = await loadModel(fileOf(feeds, nodes), { backend, gpu });
    return (await model.run(feeds).finally(() => model.dispose())).y.data;
  };
  const [found, expected] = [await run("webgpu"), await run("reference")];
  return expected.every((value, index) => value === found[index]);
}

export const LIMITS = {
  async "an arena that is over the limit of a buffer is split"(real) {
    const sizes = [];
    const { gpu } = watched(real, (device) => {
      const limits = { maxBufferSize: 40_960, maxStorageBufferBindingSize: 40_960, maxStorageBuffersPerShaderStage: 8 };
      Object.defineProperty(device, "limits", { value: limits });
      afterEachCall(device, "createBuffer", ({ size }) => sizes.push(size));
    });
    return [
      [await runPools(gpu, 64), Math.max(...sizes) <= 40_960],
      [true, true],
    ];
  },

  async "more workgroups than one dimension takes are spread over two"(real) {
    const length = 65_535 * 64 + 1001;
    const feeds = { x: { shape: [length], data: ramp(length) } };
    const model = await loadModel(fileOf(feeds, [node("Neg", "x", "y")]), { backend: "webgpu", gpu: plainest(real) });
    const { y } = await model.run(feeds).finally(() => model.dispose());
    return [y.data.findIndex((value, index) => value !== -(index % 251)), -1];
  },

  async "a weight that is over the default limit of a binding is left to wasm, with the reason"(real) {
    const [rows, width] = [2 ** 17 + 1, 256];
    const table = new Float32Array(rows * width).fill(3, -width);
    const build = (b) => {
      const found = b.gather(
        b.constant({ dataType: "float32", shape: [rows, width] }, table),
        b.input("id", { dataType: "int32", shape: [1] }),
      );
      return b.matmul(
        found,
        b.constant({ dataType: "float32", shape: [width, 64] }, new Float32Array(width * 64).fill(2)),
      );
    };
    const model = await buildModel(build, { backend: "webgpu", gpu: plainest(real) });
    const { output } = await model.run(Int32Array.of(rows - 1)).finally(() => model.dispose());
    const { backend, reasons } = model.placement;
    return [
      [output.data[63], backend, /over the GPU's limit of 134217728 bytes/.test(reasons[0].message)],
      [6 * width, "mixed", true],
    ];
  },

  async "an operator with more operands than a shader has buffers takes several"(real) {
    const names = Array.from({ length: 30 }, (_, index) => `x${index}`);
    const feeds = Object.fromEntries(
      names.map((name, index) => [name, { shape: [2], data: Float32Array.of(index, 1) }]),
    );
    const nodes = [node("Sum", names, "sum"), node("Concat", [...names, "sum"], "y", { axis: 0 })];
    const model = await loadModel(fileOf(feeds, nodes), { backend: "webgpu", gpu: plainest(real) });
    const { y } = await model.run(feeds).finally(() => model.dispose());
    return [
      [model.placement.backend, ...y.data],
      ["webgpu", ...names.flatMap((_, index) => [index, 1]), 435, 30],
    ];
  },
};
