// What a page downloads, and the ways in which it reaches its own GPU.
import { expect, test } from "@jest/globals";
import { sizeDownloads } from "../bench/downloads.js";
import { launchWebgpuChromium } from "../support/browser.js";
import { node, writeOnnx } from "../support/onnx.js";
import { negateInPage, probeInPage, settleInPage, usePages } from "../support/pages.js";
import { ACCUMULATOR } from "../support/tflite.js";

const open = usePages(launchWebgpuChromium);
const ofPackage = ({ requests }) => requests.filter((path) => path.startsWith("/dist/"));
const ofWebgpu = (server) => ofPackage(server).filter((path) => path.includes("webgpu"));

test.each([false, true])("a model runs on it, with worker: %s", async (worker) => {
  const { page, server } = await open();
  expect(await page.evaluate(negateInPage, { backend: "webgpu", worker })).toEqual({
    last: -4,
    backend: "webgpu",
    threads: 1,
    reasons: [],
  });
  expect(ofWebgpu(server).sort()).toEqual(["/dist/browser.webgpu.js", "/dist/wasm/webgpu.wasm"]);
});

test("a page downloads under 500 KB for wasm with threads, and under 650 KB with WebGPU too", async () => {
  const { page, server } = await open();
  await page.evaluate(negateInPage, { backend: "wasm", threads: 2 });
  expect((await sizeDownloads(server, ofPackage(server))).brotliBytes).toBeLessThan(500_000);
  await page.evaluate(negateInPage, { backend: "webgpu" });
  expect(ofWebgpu(server)).toHaveLength(2);
  expect((await sizeDownloads(server, ofPackage(server))).brotliBytes).toBeLessThan(650_000);
});

test("a page that probes, and then stays on wasm, downloads none of it", async () => {
  const { page, server } = await open({ routes: { "/accumulator": ACCUMULATOR } });
  expect((await page.evaluate(probeInPage)).webgpu).toMatchObject({
    available: true,
    software: true,
    architecture: "swiftshader",
  });
  const { backend, reasons } = await page.evaluate(settleInPage, {});
  expect([backend, reasons.at(-1)]).toEqual([
    "wasm",
    { code: "webgpu-unavailable", message: expect.stringContaining("software") },
  ]);
  expect(ofWebgpu(server)).toEqual([]);
});

test.each(["/dist/browser.webgpu.js", "/dist/wasm/webgpu.wasm"])(
  "without %s, the error is coded and wasm works",
  async (path) => {
    const { page } = await open({ routes: { [path]: (_request, response) => response.writeHead(404).end() } });
    const error = await page.evaluate(negateInPage, { backend: "webgpu" });
    expect(error).toEqual({ code: "backend-unavailable", message: expect.stringContaining(path.split("/").at(-1)) });
    expect(await page.evaluate(negateInPage, {})).toMatchObject({ last: -4, backend: "wasm" });
  },
);

test("onnxruntime's provider gets a GPU that wins its trial", async () => {
  const weights = { name: "w", shape: [256, 256], data: new Float32Array(2 ** 16).fill(2) };
  const inputs = [{ name: "x", shape: [64, 256] }];
  const file = writeOnnx({
    nodes: [node("MatMul", ["x", "w"], "y")],
    initializers: [weights],
    inputs,
    outputs: [{ name: "y" }],
  });
  const { page } = await open({ routes: { "/product.onnx": file } });
  const outcome = await page.evaluate(async () => {
    const { InferenceSession, Tensor } = await import("tensorlane/onnxruntime");
    const watch = (await import("/tests/support/gpu-watch.js")).watchPage();
    Object.defineProperty(globalThis.GPUAdapterInfo.prototype, "isFallbackAdapter", { value: false });
    // On this clock, what submits takes half as long as anything else.
    let now = 0;
    performance.now = () => ++now - watch.counts.submissions / 2;
    const session = await InferenceSession.create("/product.onnx", { executionProviders: ["webgpu"] });
    const x = new Tensor(
      Float32Array.from({ length: 64 * 256 }, (_, index) => index % 2),
      [64, 256],
    );
    // A trial submits six times at most.
    while (watch.counts.submissions < 10)
      await session.run({ x }).then(() => new Promise((resolve) => setTimeout(resolve)));
    let y;
    const { submissions } = await watch.during(async () => ({ y } = await session.run({ x })));
    await session.release();
    return [submissions, y.data.at(-1), watch.buffers.size];
  });
  expect(outcome).toEqual([1, 256, 0]);
});
