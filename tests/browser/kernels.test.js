import { describe, expect, test } from "@jest/globals";
import { ATTENTION_TRIALS } from "../support/attention-trials.js";
import { BLOCK_TRIALS } from "../support/block-trials.js";
import { launchChromium, launchWebnnChromium } from "../support/browser.js";
import { FUSION_TRIALS } from "../support/fusion-trials.js";
import { TRIALS } from "../support/kernel-trials.js";
import { NAN_TRIALS } from "../support/nan-trials.js";
import { usePages } from "../support/pages.js";
import { ROUNDING_TRIALS } from "../support/rounding-trials.js";
import { STORED_TRIALS } from "../support/stored-trials.js";

const open = usePages(launchChromium);

/** Calls `tryIt(library[entry], trial)` in a page for each trial, and expects no faults. */
async function expectNoFaults([library, entry], [file, tryIt], trials) {
  const { page } = await open();
  const faults = await page.evaluate(
    async ([library, entry, file, tryIt, trials]) => {
      const [make, attempt] = [(await import(library))[entry], (await import(`/tests/support/${file}`))[tryIt]];
      const found = [];
      for (const trial of trials) found.push([trial, await attempt(make, trial)]);
      return found;
    },
    [library, entry, file, tryIt, trials],
  );
  expect(faults).toEqual(trials.map((trial) => [trial, []]));
}

test("with relaxed SIMD, our kernels agree with the reference on odd sizes", () =>
  expectNoFaults(["tensorlane", "loadModel"], ["kernel-trials.js", "tryKernels"], TRIALS));

test("with relaxed SIMD, quantized convolutions round as XNNPACK does", () =>
  expectNoFaults(["tensorlane", "loadModel"], ["rounding-trials.js", "tryRounding"], ROUNDING_TRIALS));

test("with relaxed SIMD, the kernels of several nodes agree with JavaScript on odd sizes", () =>
  expectNoFaults(["tensorlane/graph", "buildModel"], ["fusion-trials.js", "tryFusions"], FUSION_TRIALS));

test("with relaxed SIMD, attention agrees with JavaScript in every layout", () =>
  expectNoFaults(["tensorlane", "loadModel"], ["attention-trials.js", "tryAttention"], ATTENTION_TRIALS));

test("with relaxed SIMD, a NaN is treated as by the reference", () =>
  expectNoFaults(["tensorlane", "loadModel"], ["nan-trials.js", "tryNans"], NAN_TRIALS));

test("with relaxed SIMD, weights that are read as stored agree with JavaScript", () =>
  expectNoFaults(["tensorlane", "loadModel"], ["stored-trials.js", "tryStored"], STORED_TRIALS));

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
