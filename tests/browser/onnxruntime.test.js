// tensorlane/onnxruntime beside onnxruntime-web in a page, which has Float16Array, images and the proxy.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { launchChromium } from "../support/browser.js";
import { startServer } from "../support/server.js";

const THEIRS = "/node_modules/onnxruntime-web/dist/ort.wasm.min.mjs";

let browser, server;
beforeAll(async () => {
  [browser, server] = await Promise.all([launchChromium(), startServer()]);
});
afterAll(() => Promise.all([browser?.close(), server?.close()]));

/** Gives what each program sees on a runtime, and the paths that the page asked for. */
async function runPrograms(runtime, wasm) {
  const page = await browser.open(server.url);
  const first = server.requests.length;
  const seen = await page.evaluate(
    async ([runtime, wasm]) => {
      const ort = await import(runtime);
      const { PROGRAMS, seenBy } = await import("/tests/support/onnxruntime-programs.js");
      Object.assign(ort.env.wasm, wasm);
      const image = new ImageData(Uint8ClampedArray.of(0, 51, 255, 255), 1, 1);
      const seen = { image: await seenBy(({ Tensor }) => Tensor.fromImage(image), ort) };
      for (const [name, program] of Object.entries(PROGRAMS)) seen[name] = await seenBy(program, ort);
      return seen;
    },
    [runtime, wasm],
  );
  await page.close();
  return { seen, requests: server.requests.slice(first) };
}

let expected;
beforeAll(async () => {
  expected = (await runPrograms(THEIRS, { numThreads: 1 })).seen;
  expect(Object.values(expected).filter((each) => "error" in each)).toEqual([]);
});

test.each([
  [{ numThreads: 1, wasmPaths: "/missing/" }, []],
  [{ numThreads: 2 }, ["/dist/browser.thread.js"]],
  [{ numThreads: 1, proxy: true }, ["/dist/browser.worker.js"]],
])("with env.wasm set to %j, programs see the same, and the workers are %j", async (wasm, workers) => {
  const { seen, requests } = await runPrograms("tensorlane/onnxruntime", wasm);
  expect(seen).toEqual(expected);
  expect([...new Set(requests.filter((path) => /missing|(thread|worker)\.js/.test(path)))]).toEqual(workers);
});
