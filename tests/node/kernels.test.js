import { expect, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import { buildModel } from "tensorlane/graph";
import { BLOCK_TRIALS, tryBlocks } from "../support/block-trials.js";
import { TRIALS, tryKernels } from "../support/kernel-trials.js";
import { NAN_TRIALS, tryNans } from "../support/nan-trials.js";

test.each(TRIALS)("$name in $dtype agrees with the reference on odd sizes", async (trial) => {
  expect(await tryKernels(loadModel, trial)).toEqual([]);
});

test.each(NAN_TRIALS)("%s treats a NaN as the reference does", async (name) => {
  expect(await tryNans(loadModel, name)).toEqual([]);
});

test.each(BLOCK_TRIALS)(
  "$name with blocks of $dataType and $scaleType scales agrees with JavaScript",
  async (trial) => {
    expect(await tryBlocks(buildModel, trial)).toEqual([]);
  },
);
