// A GPU that breaks, and bad data.
import { loadModel } from "tensorlane";
import { afterEachCall, intercept } from "../../../support/gpu-watch.js";
import { node } from "../../../support/onnx.js";
import { NEGATE } from "../../../support/tflite.js";
import { watched, withAdapter } from "../adapters.js";
import { codeOf, fileOf, forEach, messageOf, ramp, rig } from "./rig.js";

/** Each makes a device fail from its next run on. All but the last are errors that the device itself reports. */
const BREAKAGES = {
  "a lost device": (device) => afterEachCall(device.queue, "submit", () => device.destroy()),
  "a validation error": (device) =>
    intercept(device.queue, "writeBuffer", (write, buffer, _offset, data) => write(buffer, buffer.size, data)),
  "a lack of memory": (device) =>
    intercept(device, "popErrorScope", (pop) => pop().then(() => ({ message: "No memory" }))),
};

const BUILD_BREAKAGES = {
  "a shader that does not compile": (device) =>
    intercept(device, "createShaderModule", (create, { code }) => create({ code: `${code} }` })),
  "a buffer that cannot be made": (device) =>
    intercept(device, "createBuffer", (create, wanted) =>
      create(wanted.mappedAtCreation ? wanted : { ...wanted, size: 2 ** 50 }),
    ),
};

export const FAILURES = {
  ...forEach(
    BREAKAGES,
    (name) => `under "auto", ${name} loses neither the run nor the state`,
    async (gpu, breakage) => {
      const { watch, run, settle } = await rig(gpu);
      const before = await settle();
      breakage(watch.devices[0]);
      return [
        [before, await run(), await run(), watch.buffers.size],
        ["webgpu", "wasm webgpu-failed", "wasm webgpu-failed", 0],
      ];
    },
  ),

  ...forEach(
    BREAKAGES,
    (name) => `under "webgpu", ${name} is a coded error, and a new load works`,
    async (real, breakage) => {
      const { gpu, watch } = watched(real);
      const load = () => loadModel(NEGATE, { backend: "webgpu", gpu });
      const model = await load();
      breakage(watch.devices[0]);
      const code = await codeOf(model.run(ramp(4)));
      await model.dispose();
      const other = await load();
      const { y } = await other.run(ramp(4));
      await other.dispose();
      return [
        [code, y.data[3], watch.buffers.size],
        ["backend-failed", -3, 0],
      ];
    },
  ),

  ...forEach(
    BUILD_BREAKAGES,
    (name) => `${name} leaves "auto" on wasm, and fails "webgpu"`,
    async (real, change) => {
      const { gpu, watch } = watched(real, change);
      const code = await codeOf(loadModel(NEGATE, { backend: "webgpu", gpu }));
      const automatic = await rig(real, { change });
      const found = [code, watch.buffers.size, await automatic.settle(), automatic.watch.buffers.size];
      return [found, ["backend-failed", 0, "wasm webgpu-failed", 0]];
    },
  ),

  async "a shape whose build has failed is built again by the next run"(real) {
    let isFull = true;
    const { gpu } = watched(real, (device) =>
      intercept(device, "createBuffer", (create, wanted) =>
        create(isFull && !wanted.mappedAtCreation ? { ...wanted, size: 2 ** 50 } : wanted),
      ),
    );
    const model = await loadModel(fileOf({ x: { shape: [-1] } }, [node("Neg", "x", "y")]), { backend: "webgpu", gpu });
    const code = await codeOf(model.run(ramp(4)));
    isFull = false;
    return [
      [code, (await model.run(ramp(4))).y.data[3]],
      ["backend-failed", -3],
    ];
  },

  async "no adapter, or no device, is a coded error"(real) {
    const views = [
      { requestAdapter: async () => null },
      withAdapter(real, () => ({ requestDevice: () => Promise.reject(new Error("no")) })),
    ];
    const codes = await Promise.all(views.map((gpu) => codeOf(loadModel(NEGATE, { backend: "webgpu", gpu }))));
    return [codes, ["backend-unavailable", "backend-unavailable"]];
  },

  async "an index out of range is an error that names it, and the next run works"(gpu) {
    const ids = (...numbers) => ({ ids: { dtype: "int64", shape: [3], data: BigInt64Array.from(numbers, BigInt) } });
    const file = fileOf(
      ids(0, 0, 0),
      [node("Gather", ["table", "ids"], "y")],
      [{ name: "table", shape: [5, 2], data: ramp(10) }],
    );
    const outcomes = async (backend) => {
      const model = await loadModel(file, { backend, gpu });
      const found = [];
      for (const index of [5, -6, 2 ** 32 + 1]) found.push(await messageOf(model.run(ids(0, index, 1))));
      return [...found, ...(await model.run(ids(4, -5, 1)).finally(() => model.dispose())).y.data];
    };
    const found = await outcomes("webgpu");
    return [
      [found, found.slice(3), /^\[invalid-input\] .* 5 /.test(found[0])],
      [await outcomes("reference"), [8, 9, 0, 1, 2, 3], true],
    ];
  },
};
