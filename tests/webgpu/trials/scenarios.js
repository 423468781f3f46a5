// What a program sees of a GPU that wins, loses, breaks or is small. Each scenario gives what it found and what is expected.
import { diagnose, loadModel, probeCapabilities } from "tensorlane";
import { buildModel } from "tensorlane/graph";
import * as webnn from "tensorlane/webnn";
import { afterEachCall } from "../../support/gpu-watch.js";
import { node, writeOnnx } from "../../support/onnx.js";
import { ACCUMULATOR, NEGATE } from "../../support/tflite.js";
import { intercept, plainest, watched, withAdapter } from "./adapters.js";

const [BATCH, UNITS] = [64, 128];
const pause = () => new Promise((resolve) => setTimeout(resolve, 5));
const ramp = (length) => Float32Array.from({ length }, (_, index) => index % 251);
const codeOf = (promise) =>
  promise.then(
    () => "no error",
    ({ code }) => code,
  );
const messageOf = (promise) =>
  promise.then(
    () => "no error",
    ({ code, message }) => `[${code}] ${message}`,
  );

/** An ONNX file whose inputs have the types of `feeds`, and whose output is "y". */
function fileOf(feeds, nodes, initializers = []) {
  const inputs = Object.entries(feeds).map(([name, { dtype = "float32", shape }]) => ({ name, dtype, shape }));
  return writeOnnx({ nodes, initializers, inputs, outputs: [{ name: "y" }] });
}

/** Loads the accumulator. On the rigged clock, wasm takes 1 ms and the GPU takes `gpuTime`. */
async function rig(real, { gpuTime = 0.5, change = () => {}, ...options } = {}) {
  let now = 0;
  performance.now = () => ++now;
  const { gpu, watch } = watched(real, (device) => {
    afterEachCall(device.queue, "submit", () => (now += gpuTime - 1));
    change(device);
  });
  const clock = { pass: (time) => (now += time) };
  const model = await loadModel(ACCUMULATOR, { threads: 1, gpu, ...options });
  const reasons = () => model.placement.reasons.filter(({ code }) => code !== "webnn-unavailable");
  const summary = () => [model.placement.backend, ...reasons().map(({ code }) => code)].join(" ");

  // The model adds up its inputs, so a trial that touched its state, or a run that was lost, would show in every later run.
  let total = 0;
  async function run(steps = 1) {
    const data = Float32Array.from({ length: BATCH * steps * UNITS }, (_, index) => index % 2);
    const { y } = await model.run({ x: { data, shape: [BATCH, steps, UNITS] } });
    total += steps;
    if (y.data.at(-1) !== total) throw new Error(`${model.placement.backend} gave ${y.data.at(-1)}, not ${total}`);
    return summary();
  }
  async function settle() {
    while ((await run()).includes("deferred") && model.placement.backend === "wasm") await pause();
    return summary();
  }
  return { model, watch, clock, run, settle, reasons };
}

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

const forEach = (table, describe, scenario) =>
  Object.fromEntries(Object.entries(table).map(([name, item]) => [describe(name), (gpu) => scenario(gpu, item)]));

const CHOICES = {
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

const FAILURES = {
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

const LIMITS = {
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

const RESOURCES = {
  async "a run is one submission and one read, and moves only its inputs, outputs and state"(gpu) {
    const { watch, run } = await rig(gpu, { backend: "webgpu" });
    await run();
    const { submissions, reads, pipelines, bytesUp, bytesDown } = await watch.during(run);
    const bytes = 2 * 4 * BATCH * UNITS;
    return [
      [submissions, reads, pipelines, bytesUp, bytesDown, watch.counts.blockingPipelines],
      [1, 1, 0, bytes, bytes, 0],
    ];
  },

  async "other shapes and forks upload no weight again, and another model compiles no pipeline again"(real) {
    const { gpu, watch } = watched(real);
    const file = fileOf(
      { x: { shape: [-1, 512] } },
      [node("MatMul", ["x", "w"], "y")],
      [{ name: "w", shape: [512, 512], data: ramp(2 ** 18) }],
    );
    const run = (model, rows) => model.run({ x: { shape: [rows, 512], data: ramp(512 * rows) } });
    const [model, other] = [
      await loadModel(file, { backend: "webgpu", gpu }),
      await loadModel(file, { backend: "webgpu", gpu }),
    ];
    const fork = await model.fork();
    const { bytesUp } = await watch.during(() => Promise.all([run(model, 1), run(model, 9), run(fork, 2)]));
    const { pipelines } = await watch.during(() => run(other, 9));
    await Promise.all([model, other, fork].map((each) => each.dispose()));
    return [
      [Math.round(bytesUp / 2 ** 20), pipelines, watch.devices.length, watch.buffers.size],
      [1, 0, 1, 0],
    ];
  },

  async "forks that run at once get their own answers"(gpu) {
    const model = await loadModel(ACCUMULATOR, { backend: "webgpu", gpu });
    const forks = [model, await model.fork(), await model.fork()];
    const run = (fork, index) => {
      const steps = index + 1;
      return fork.run({
        x: { data: new Float32Array(BATCH * steps * UNITS).fill(steps), shape: [BATCH, steps, UNITS] },
      });
    };
    await Promise.all(forks.map(run));
    return [(await Promise.all(forks.map(run))).map(({ y }) => y.data.at(-1)), [2, 8, 18]];
  },

  async "1,000 runs and 200 loads leave the count of buffers level"(real) {
    const { gpu, watch } = watched(real);
    const model = await loadModel(NEGATE, { backend: "webgpu", gpu });
    await model.run(ramp(4));
    const level = watch.buffers.size;
    for (let round = 0; round < 1000; round++) await model.run(ramp(4));
    const found = [level > 0, watch.buffers.size];
    const file = fileOf(
      { x: { shape: [4] } },
      [node("Add", ["x", "w"], "y")],
      [{ name: "w", shape: [4], data: ramp(4) }],
    );
    for (let round = 0; round < 200; round++) {
      const other = await loadModel(file, { backend: "webgpu", gpu });
      await other.run(ramp(4));
      await other.dispose();
    }
    found.push(watch.buffers.size, watch.counts.submissions);
    await model.dispose();
    return [
      [...found, watch.buffers.size],
      [true, level, level, 1201, 0],
    ];
  },

  async "shapes that are no longer kept free their buffers"(real) {
    const { gpu, watch } = watched(real);
    const model = await loadModel(fileOf({ x: { shape: [-1] } }, [node("Relu", "x", "y")]), { backend: "webgpu", gpu });
    const counts = [];
    for (let length = 1; length <= 40; length++) {
      await model.run({ x: { shape: [length], data: ramp(length) } });
      counts.push(watch.buffers.size);
    }
    return [counts.at(-1), counts[24]];
  },

  async "disposing of a model during its trial frees the GPU"(gpu) {
    const { model, watch, run } = await rig(gpu);
    while (watch.buffers.size === 0) await run();
    await model.dispose();
    await watch.devices[0].lost;
    return [watch.buffers.size, 0];
  },

  async "a model's names reach no shader, and stay text in an error"(real) {
    const { gpu, watch } = watched(real);
    const name = '*/ } "secret" \\ é';
    const feeds = { [name]: { dtype: "int32", shape: [1], data: Int32Array.of(0) } };
    const file = fileOf(feeds, [
      { ...node("Div", [name, name], "quotient"), name },
      node("Cast", "quotient", "y", { to: 1 }),
    ]);
    const outcome = async (backend) => messageOf((await loadModel(file, { backend, gpu })).run(feeds));
    const found = [
      await outcome("webgpu"),
      watch.shaders.length,
      watch.shaders.some((code) => code.includes("secret")),
    ];
    return [found, [await outcome("reference"), 1, false]];
  },

  async "diagnose examines it, and probeCapabilities describes it"(gpu) {
    const { capabilities, backends } = await diagnose(NEGATE, ramp(4), { gpu });
    const { webgpuShare, differences, firstDeparture, operators } = backends.find(
      ({ backend }) => backend === "webgpu",
    );
    const found = [
      capabilities.webgpu.available,
      webgpuShare,
      differences,
      firstDeparture,
      operators.map(({ backend }) => backend),
    ];
    return [found, [true, 1, { y: 0 }, null, ["webgpu"]]];
  },
};

export const SCENARIOS = { ...CHOICES, ...FAILURES, ...LIMITS, ...RESOURCES };

/** Gives each scenario's pair by its name. One that throws has found its error. */
export async function playAll({ gpu }, pattern = "") {
  const outcomes = {};
  for (const [name, scenario] of Object.entries(SCENARIOS).filter(([name]) => name.includes(pattern))) {
    outcomes[name] = await scenario(gpu).catch((error) => [error.stack, "no error"]);
    delete performance.now;
  }
  return outcomes;
}
