import { expect, test } from "@jest/globals";
import { launchChromium } from "../support/browser.js";
import { TRIALS } from "../support/kernel-trials.js";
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
