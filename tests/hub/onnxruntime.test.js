import { expect, test } from "@jest/globals";
import { launchChromium } from "../support/browser.js";
import { onnxMiniLm } from "../support/hub.js";
import { usePages } from "../support/pages.js";

const open = usePages(launchChromium);

test("onnxruntime-web's WebNN provider runs MiniLM on our implementation, and agrees with its wasm provider", async () => {
  const { page } = await open({ folders: { "/model/": await onnxMiniLm() } });
  const { isInstalled, products, count, largest, worst } = await page.evaluate(async () => {
    const isInstalled = await (await import("tensorlane/webnn")).install();
    const { prototype } = globalThis.MLGraphBuilder;
    let products = 0;
    for (const method of ["matmul", "gemm"]) {
      const original = prototype[method];
      prototype[method] = function (...args) {
        products++;
        return original.apply(this, args);
      };
    }
    const { openEncoder } = await import("/tests/support/ort-page.js");
    const run = async (provider) =>
      (await openEncoder("/model/onnx/model.onnx", provider, { batch: 2, length: 24, threads: 1 }))();
    const [expected, actual] = [await run("wasm"), await run("webnn")];
    const most = (values) => values.reduce((peak, value) => Math.max(peak, Math.abs(value)), 0);
    return {
      isInstalled,
      products,
      count: actual.length,
      largest: most(expected),
      worst: most(actual.map((value, index) => value - expected[index])),
    };
  });
  // Each of the six layers has six weights and two products of attention.
  expect({ isInstalled, products, count }).toEqual({ isInstalled: true, products: 48, count: 2 * 24 * 384 });
  expect(largest).toBeGreaterThan(1);
  expect(worst).toBeLessThan(1e-4);
}, 600_000);
