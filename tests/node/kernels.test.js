import { expect, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import { TRIALS, tryKernels } from "../support/kernel-trials.js";
import { NAN_TRIALS, tryNans } from "../support/nan-trials.js";

test.each(TRIALS)("$name in $dtype agrees with the reference on odd sizes", async (trial) => {
  expect(await tryKernels(loadModel, trial)).toEqual([]);
});

test.each(NAN_TRIALS)("%s treats a NaN as the reference does", async (name) => {
  expect(await tryNans(loadModel, name)).toEqual([]);
});
