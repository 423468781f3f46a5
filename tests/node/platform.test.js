import { execFile } from "node:child_process";
import { availableParallelism } from "node:os";
import { promisify } from "node:util";
import { expect, test } from "@jest/globals";
import { loadModel, probeCapabilities } from "tensorlane";
import { failure, withModel } from "../support/expectations.js";
import { NEGATE } from "../support/tflite.js";

const placementWith = (options) => withModel(NEGATE, options, ({ placement }) => placement);

/** Runs a module in a new process, which must end by itself, and gives what it printed. */
async function printedBy(code) {
  const prelude = `const file = Uint8Array.of(${NEGATE.join()});`;
  const options = { cwd: new URL("../..", import.meta.url), timeout: 60_000 };
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    ["--input-type=module", "-e", prelude + code],
    options,
  );
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

test("the probe finds SIMD and threads, and no device", async () => {
  expect(await probeCapabilities()).toEqual({
    webnn: { available: false, reason: expect.stringContaining("navigator.ml") },
    webgpu: { available: false, reason: expect.stringContaining("navigator.gpu") },
    wasm: { simd: true, relaxedSimd: expect.any(Boolean), threads: true },
  });
});

test('"auto" runs on wasm and says why', async () => {
  expect(await placementWith({})).toEqual({
    backend: "wasm",
    threads: Math.min(availableParallelism(), 4),
    reasons: [
      { code: "webnn-unavailable", message: expect.stringContaining("no WebNN") },
      { code: "webgpu-unavailable", message: expect.stringContaining("no WebGPU") },
    ],
  });
});

test.each(["WebNN", "WebGPU"])("%s, if it is asked for, does not fall back", async (device) => {
  const load = () => loadModel(NEGATE, { backend: device.toLowerCase() });
  expect(await failure("backend-unavailable", load)).toMatch(`no ${device}`);
});

test("models that load together each get the threads that they ask for", async () => {
  const placements = await Promise.all([3, 1, 2, 3].map((threads) => placementWith({ backend: "wasm", threads })));
  expect(placements).toEqual([3, 1, 2, 3].map((threads) => ({ backend: "wasm", threads, reasons: [] })));
});

test.each([false, true])(
  "a script that disposes of nothing exits by itself, and sets no global (worker: %s)",
  async (worker) => {
    const code = `
    const before = new Set(Reflect.ownKeys(globalThis));
    const { loadModel } = await import("tensorlane");
    const model = await loadModel(file, { threads: 2, worker: ${worker} });
    const { y } = await model.run(Float32Array.of(1, 2, 3, 4));
    const added = Object.getOwnPropertyNames(globalThis).filter((key) => !before.has(key));
    console.log(JSON.stringify([model.placement.threads, y.data[3], added]));`;
    expect(await printedBy(code)).toEqual([2, -4, []]);
  },
);

test("one signal serves many loads and runs without a warning, and keeps no listener", async () => {
  const code = `
    const { getEventListeners } = await import("node:events");
    const { loadModel } = await import("tensorlane");
    const { signal } = new AbortController();
    const many = (job) => Promise.all(Array.from({ length: 20 }, job));
    const [model] = await many(() => loadModel(new Blob([file]), { signal, onProgress() {} }));
    await many(() => model.run(new Float32Array(4), { signal }));
    console.log(getEventListeners(signal, "abort").length);`;
  expect(await printedBy(code)).toBe(0);
});
