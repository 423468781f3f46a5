// How "auto" chooses.
import { loadModel, probeCapabilities } from "tensorlane";
import * as webnn from "tensorlane/webnn";
import { afterEachCall, intercept } from "../../../support/gpu-watch.js";
import { node } from "../../../support/onnx.js";
import { watched, withAdapter } from "../adapters.js";
import { fileOf, forEach, ramp, rig } from "./rig.js";

export const CHOICES = {
  async "a GPU that agrees and is faster takes over, after the first result"(gpu) {
    const { model, watch, run, settle } = await rig(gpu);
    await run();
    const found = [
      model.placement.backend,
      watch.devices.length,
      await settle(),
      (await watch.during(run)).submissions,
    ];
    return [found, ["wasm", 0, "webgpu", 1]];
  },

  async "a GPU that is slower is freed"(gpu) {
    const { watch, settle, reasons } = await rig(gpu, { gpuTime: 3 });
    const found = [await settle(), reasons()[0].message, watch.buffers.size];
    return [
      found,
      ["wasm webgpu-slower", "WebGPU was not clearly faster in a trial: it took 3 ms, and wasm took 1 ms", 0],
    ];
  },

  async "a faster GPU that answers wrongly never gives a result"(gpu) {
    const doubled = (bytes) => new Float32Array(bytes.slice().buffer).map((x) => 2 * x);
    const change = ({ queue }) =>
      intercept(queue, "writeBuffer", (write, buffer, offset, data) => write(buffer, offset, doubled(data)));
    const { watch, settle } = await rig(gpu, { change });
    return [
      [await settle(), watch.buffers.size],
      ["wasm webgpu-mismatch", 0],
    ];
  },

  async '"auto" passes over a software adapter, and asks it for no device'(real) {
    let requests = 0;
    const gpu = withAdapter(real, () => ({ requestDevice: () => requests++ }));
    const { settle, reasons } = await rig(real, { gpu });
    const found = [(await probeCapabilities({ gpu })).webgpu.software, await settle(), reasons()[0].message, requests];
    return [found, [true, "wasm webgpu-unavailable", "WebGPU's adapter is software, which is slower than wasm", 0]];
  },

  async "an older adapter says on itself that it is software"(real) {
    const gpu = withAdapter(real, () => ({ info: undefined, isFallbackAdapter: true }));
    const [automatic, forced] = [await rig(real, { gpu }), await rig(real, { gpu, backend: "webgpu" })];
    return [
      [await automatic.settle(), await forced.run()],
      ["wasm webgpu-unavailable", "webgpu"],
    ];
  },

  async 'device: "cpu" keeps "auto" off the GPU'(gpu) {
    const { watch, settle } = await rig(gpu, { device: "cpu" });
    return [
      [await settle(), watch.devices.length],
      ["wasm webgpu-unavailable", 0],
    ];
  },

  async "a decoder's prompt starts no trial until its shapes repeat"(real) {
    const { gpu, watch } = watched(real);
    const nodes = [node("MatMul", ["x", "w"], "rows"), node("Concat", ["past", "rows"], "y", { axis: 0 })];
    const file = fileOf({ x: { shape: [-1, 512] }, past: { shape: [-1, 512] } }, nodes, [
      { name: "w", shape: [512, 512], data: ramp(2 ** 18) },
    ]);
    const model = await loadModel(file, { gpu });
    const messages = [];
    for (let round = 0; round < 3; round++) {
      await model.run({ x: { shape: [16, 512], data: ramp(16 * 512) }, past: { shape: [0, 512], data: ramp(0) } });
      messages.push(model.placement.reasons.find(({ code }) => code === "webgpu-deferred").message);
    }
    await model.dispose();
    const waiting = "These shapes are new. WebGPU will be tried if they repeat";
    return [
      [...messages, watch.devices.length],
      [waiting, waiting, "WebGPU has yet to finish its trial", 0],
    ];
  },

  ...forEach(
    { wins: [0.5, "webnn", 0], loses: [3, "webgpu", 1] },
    (name) => `WebNN is tried first, and ${name}`,
    async (gpu, [time, ...expected]) => {
      async function createContext() {
        const context = await webnn.ml.createContext();
        afterEachCall(context, "dispatch", () => clock.pass(time - 1));
        return context;
      }
      const { model, watch, clock, settle } = await rig(gpu, { webnn: { ...webnn, ml: { createContext } } });
      await settle();
      return [[model.placement.backend, watch.devices.length], expected];
    },
  ),
};
