import { expect, test } from "@jest/globals";
import { launchChromium } from "../support/browser.js";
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
