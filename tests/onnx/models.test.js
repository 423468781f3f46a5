import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { launchWebnnChromium } from "../support/browser.js";
import { sample, sampleSeed } from "../support/sample.js";
import { EXPORTS, prepare, REAL_MODELS, VARIANTS } from "./models/catalog.js";
import { limitOf } from "./models/judge.js";
import { tryInNode, tryOnWebnn } from "./models/trials.js";

/** A model may have to be downloaded and exported first. */
const PATIENCE_MS = 1_200_000;

const affordable = (models) => models.filter(({ isLarge }) => !(isLarge && sampleSeed));
const models = [...affordable(REAL_MODELS), ...EXPORTS, ...sample(affordable(VARIANTS), 3, "ONNX variants")];

function expectAgreement(results) {
  expect(results.length).toBeGreaterThanOrEqual(2);
  expect(results.filter(({ distance }) => distance > limitOf(results))).toEqual([]);
}

describe("on wasm", () => {
  test.each(models)(
    "$name agrees with onnxruntime",
    async (model) => expectAgreement(await tryInNode(await prepare(model), "wasm")),
    PATIENCE_MS,
  );
});

describe("on WebNN, as far as that can take it", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchWebnnChromium();
  });
  afterAll(() => browser?.close());

  test.each(sample(models, 3, "ONNX on WebNN"))(
    "$name agrees with onnxruntime",
    async (model) => {
      const results = await tryOnWebnn(await prepare(model), browser);
      expectAgreement(results);
      expect(results.at(-1).backend).toMatch(/webnn|mixed/);
    },
    PATIENCE_MS,
  );
});
