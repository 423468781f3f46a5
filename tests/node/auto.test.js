// The device here is our own WebNN. tests/browser/auto.test.js has Chromium's.
import { afterEach, expect, test } from "@jest/globals";
import * as webnn from "tensorlane/webnn";
import { AUTO_SCENARIOS } from "../support/auto-scenarios.js";
import { ACCUMULATOR, NEGATE } from "../support/tflite.js";

const { now } = performance;
afterEach(() => {
  performance.now = now;
});

test.each(Object.keys(AUTO_SCENARIOS))("%s", async (name) => {
  const [found, expected] = await AUTO_SCENARIOS[name](webnn, { accumulator: ACCUMULATOR, negate: NEGATE });
  expect(found).toEqual(expected);
});
