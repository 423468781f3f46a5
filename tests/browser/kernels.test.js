import { describe, expect, test } from "@jest/globals";
import { BLOCK_TRIALS } from "../support/block-trials.js";
import { launchChromium, launchWebnnChromium } from "../support/browser.js";
import { FUSION_TRIALS } from "../support/fusion-trials.js";
import { TRIALS } from "../support/kernel-trials.js";
import { NAN_TRIALS } from "../support/nan-trials.js";
import { usePages } from "../support/pages.js";

const open = usePages(launchChromium);

test("with relaxed SIMD, our kernels agree with the reference on odd sizes", async () => {
  const { page } = await open();
  const faults = await page.evaluate(async (trials) => {
    const { loadModel } = await import("tensorlane");
    const { tryKernels } = await import("/tests/support/kernel-trials.js");
    const found = [];
    for (const trial of trials) found.push({ ...trial, faults: await tryKernels(loadModel, trial) });
    return found;
  }, TRIALS);
  expect(faults).toEqual(TRIALS.map((trial) => ({ ...trial, faults: [] })));
});

test("with relaxed SIMD, the kernels of several nodes agree with JavaScript on odd sizes", async () => {
  const { page } = await open();
  const faults = await page.evaluate(async (names) => {
    const { buildModel } = await import("tensorlane/graph");
    const { tryFusions } = await import("/tests/support/fusion-trials.js");
    const found = [];
    for (const name of names) found.push([name, await tryFusions(buildModel, name)]);
    return found;
  }, FUSION_TRIALS);
  expect(faults).toEqual(FUSION_TRIALS.map((name) => [name, []]));
});

test("with relaxed SIMD, a NaN is treated as by the reference", async () => {
  const { page } = await open();
  const faults = await page.evaluate(async (names) => {
    const { loadModel } = await import("tensorlane");
    const { tryNans } = await import("/tests/support/nan-trials.js");
    const found = [];
    for (const name of names) found.push([name, await tryNans(loadModel, name)]);
    return found;
  }, NAN_TRIALS);
  expect(faults).toEqual(NAN_TRIALS.map((name) => [name, []]));
});

describe("block-quantized weights give what JavaScript does", () => {
  const openWithWebnn = usePages(launchWebnnChromium);
  const products = BLOCK_TRIALS.filter(({ name }) => name === "a product").map((trial) => ({ ...trial, seeds: 2 }));

  test.each([
    ["wasm", open, BLOCK_TRIALS],
    ["webnn", openWithWebnn, products],
  ])("on %s", async (backend, openPage, trials) => {
    const { page } = await openPage();
    const faults = await page.evaluate(
      async ([all, options]) => {
        const { buildModel } = await import("tensorlane/graph");
        const { tryBlocks } = await import("/tests/support/block-trials.js");
        const found = [];
        for (const trial of all) found.push(...(await tryBlocks(buildModel, trial, [options])));
        return found;
      },
      [trials, { backend }],
    );
    expect(faults).toEqual([]);
  });
});
