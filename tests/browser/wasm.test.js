// In a Chromium that has `navigator.ml`, but refuses every context.
import { readFile } from "node:fs/promises";
import { expect, test } from "@jest/globals";
import { launchChromium } from "../support/browser.js";
import { negateInPage, probeInPage, settleInPage, usePages } from "../support/pages.js";
import { ACCUMULATOR } from "../support/tflite.js";

const open = usePages(launchChromium);
const reason = (code, pattern) => ({ code, message: expect.stringMatching(pattern) });
const wasmFiles = (server) => server.requests.filter((path) => path.endsWith(".wasm"));

test('"auto" runs on wasm and says why, and "webnn" fails', async () => {
  const { page } = await open({ routes: { "/accumulator": ACCUMULATOR } });
  expect(await page.evaluate(() => "ml" in navigator)).toBe(true);
  const reasons = [reason("webnn-unavailable", /createContext failed: \w/), reason("webgpu-unavailable", /adapter/)];
  expect(await page.evaluate(settleInPage, { threads: 2 })).toEqual({ backend: "wasm", threads: 2, reasons });
  expect(await page.evaluate(negateInPage, { backend: "webnn" })).toEqual(
    reason("backend-unavailable", /createContext/),
  );
});

test("importing and probing download no wasm, and many models download it once", async () => {
  const { page, server } = await open();
  expect(await page.evaluate(probeInPage)).toEqual({
    webnn: { available: false, reason: expect.stringContaining("createContext") },
    webgpu: { available: false, reason: expect.stringContaining("no adapter") },
    wasm: { simd: true, relaxedSimd: true, threads: true },
  });
  expect(wasmFiles(server)).toEqual([]);
  await Promise.all([1, 2, 2].map((threads) => page.evaluate(negateInPage, { threads })));
  expect(wasmFiles(server)).toEqual(["/dist/wasm/relaxed.wasm"]);
});

test("a page without cross-origin isolation runs on one thread and says why", async () => {
  const { page } = await open({ isolated: false });
  const reasons = [reason("threads-unavailable", /cross-origin isolation/)];
  expect(await page.evaluate(negateInPage, { backend: "wasm" })).toEqual({
    last: -4,
    backend: "wasm",
    threads: 1,
    reasons,
  });
  expect((await page.evaluate(probeInPage)).wasm).toMatchObject({ threads: false, reason: reasons[0].message });
});

test("a worker that does not load leads to one thread", async () => {
  const routes = {};
  const { page } = await open({ routes });
  await page.evaluate(negateInPage, { threads: 1 });
  routes["/dist/browser.thread.js"] = (_request, response) => response.writeHead(404).end();
  const reasons = [reason("threads-unavailable", /worker/)];
  expect(await page.evaluate(negateInPage, { backend: "wasm", threads: 2 })).toEqual({
    last: -4,
    backend: "wasm",
    threads: 1,
    reasons,
  });
});

test("a wasm file that does not load is named, and the next load tries again", async () => {
  const routes = { "/dist/wasm/relaxed.wasm": (_request, response) => response.writeHead(503).end() };
  const { page } = await open({ routes });
  expect(await page.evaluate(negateInPage, {})).toEqual(reason("backend-unavailable", /relaxed\.wasm.*503/));
  delete routes["/dist/wasm/relaxed.wasm"];
  expect(await page.evaluate(negateInPage, {})).toMatchObject({ last: -4 });
});

test("an HTML page in place of the wasm is named with the fix, and configure() mends it", async () => {
  const html = (_request, response) => response.writeHead(200, { "Content-Type": "text/html" }).end("<!doctype html>");
  // It has no extension, and so a wrong media type.
  const routes = {
    "/dist/wasm/relaxed.wasm": html,
    "/moved/core": await readFile(new URL("../../dist/wasm/relaxed.wasm", import.meta.url)),
  };
  const { page, server } = await open({ routes });
  expect(await page.evaluate(negateInPage, {})).toEqual(
    reason("backend-unavailable", /relaxed\.wasm.*HTML page.*locateFile/),
  );
  const urls = await page.evaluate(async () => {
    const { assetUrls, configure } = await import("tensorlane");
    configure({ locateFile: (name) => (name === "relaxed.wasm" ? "moved/core" : undefined) });
    return assetUrls();
  });
  expect(await page.evaluate(negateInPage, { threads: 2, worker: true })).toMatchObject({ last: -4, threads: 2 });
  await page.evaluate(async () =>
    (await import("tensorlane")).createRuntime().build("one", (b) => b.constant("int8", 1)),
  );
  const fetched = server.requests
    .slice(server.requests.indexOf("/moved/core"))
    .filter((path) => path !== "/negate.tflite");
  // The plain build is for a device that turns out to have no room for a shared memory, and the others for one with a GPU.
  const unused = ["/dist/wasm/plain.wasm", "/dist/wasm/webgpu.wasm", "/dist/browser.webgpu.js"];
  expect(new Set([...fetched, ...unused].map((path) => server.url + path))).toEqual(new Set(urls));
});

// Chromium has both features, so these stand in for the engines that lack them.
test.each([
  [
    "fixed",
    () => {
      const { validate } = WebAssembly;
      WebAssembly.validate = (bytes) => !bytes.includes(0x80) && validate(bytes);
    },
  ],
  [
    "plain",
    () => {
      WebAssembly.Memory = function refuse() {
        throw new TypeError("No shared memory");
      };
    },
  ],
])("an engine with fewer features gets the %s build", async (variant, limitEngine) => {
  const { page, server } = await open();
  await page.evaluate(limitEngine);
  expect(await page.evaluate(negateInPage, { threads: 2 })).toMatchObject({
    last: -4,
    threads: variant === "plain" ? 1 : 2,
  });
  expect(wasmFiles(server)).toEqual([`/dist/wasm/${variant}.wasm`]);
});

test.each([
  ["is aborted", false],
  ["has been moved by configure()", true],
])("a wasm download that stalls and %s does not hold up the next load", async (_name, moves) => {
  const [path, routes] = [moves ? "/stalled.wasm" : "/dist/wasm/relaxed.wasm", {}];
  const asked = new Promise((resolve) => (routes[path] = resolve));
  const { page } = await open({ routes });
  await page.evaluate(async (path) => {
    const { configure, loadModel } = await import("tensorlane");
    configure({ locateFile: () => path });
    globalThis.controller = new AbortController();
    loadModel("negate.tflite", { signal: globalThis.controller.signal }).catch(() => {});
    configure({ locateFile: undefined });
  }, path);
  await asked;
  delete routes[path];
  if (!moves) await page.evaluate(() => globalThis.controller.abort());
  expect(await page.evaluate(negateInPage, {})).toMatchObject({ last: -4 });
});
