import { readFile } from "node:fs/promises";
import { expect, test } from "@jest/globals";
import { launchWebnnChromium } from "../support/browser.js";
import { usePages } from "../support/pages.js";

const open = usePages(launchWebnnChromium);

test("WebNN runs the committed Circle cases whole, and agrees with onert or PyTorch", async () => {
  const cases = await readFile(new URL("../fixtures/circle.json.gz", import.meta.url));
  const { page } = await open({ routes: { "/cases": cases } });
  const problems = await page.evaluate(async () => {
    const { loadModel } = await import("tensorlane");
    const { judge, readCases } = await import("/tests/support/cases.js");
    const { preferDevice } = await import("/tests/support/prefer-device.js");
    const all = [];
    for (const testCase of await readCases(await (await fetch("/cases")).arrayBuffer())) {
      let model;
      const found = await judge(
        testCase,
        async (bytes) =>
          (model = await preferDevice("webnn", (options) => loadModel(bytes, { ...options, threads: 1 }))),
      );
      // Chromium has no int16, and look-ups stay in wasm, which checks their indices.
      const mayFallBack = /int16|GATHER|embedding/.test(testCase.name);
      if (!mayFallBack && model.placement.backend !== "webnn") found.push(JSON.stringify(model.placement));
      all.push(...found.map((problem) => `${testCase.name}: ${problem}`));
    }
    return all;
  });
  expect(problems).toEqual([]);
});
