import { expect, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import { TRIALS, tryKernels } from "../support/kernel-trials.js";

test.each(TRIALS)("$name in $dtype agrees with the reference on odd sizes", async (trial) => {
  expect(await tryKernels(loadModel, trial)).toEqual([]);
});
