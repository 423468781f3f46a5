// What a model asks of a GPU, and what it gives back.
import { diagnose, loadModel } from "tensorlane";
import { node } from "../../../support/onnx.js";
import { statisticsOf } from "../../../support/statistics.js";
import { ACCUMULATOR, NEGATE } from "../../../support/tflite.js";
import { watched } from "../adapters.js";
import { BATCH, fileOf, messageOf, pause, ramp, rig, UNITS } from "./rig.js";

export const RESOURCES = {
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

  async "a model frees its file once the GPU has lost its trial, and still answers"(real) {
    // On this clock, the two take equally long.
    let now = 0;
    performance.now = () => ++now;
    const feeds = { x: { shape: [1, 256, 4, 4], data: ramp(4096) } };
    const filter = { name: "w", shape: [256, 256, 3, 3], data: ramp(9 * 2 ** 16) };
    const file = fileOf(feeds, [node("Conv", ["x", "w"], "y")], [filter]);
    const model = await loadModel(file, { gpu: watched(real).gpu, threads: 1 });
    const first = (await model.run(feeds)).y.data.join();
    const before = statisticsOf(model).heap;
    while (!model.placement.reasons.some(({ code }) => code === "webgpu-slower")) await model.run(feeds).then(pause);
    await model.run(feeds);
    const freed = before - statisticsOf(model).heap;
    return [
      [Math.round(freed / file.length), (await model.run(feeds)).y.data.join()],
      [1, first],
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
