// The differential cases in real browsers: on wasm with relaxed SIMD, which Node 20 lacks, and on WebNN.
import { readFile } from "node:fs/promises";
import { describe, expect, test } from "@jest/globals";
import { launchChromium, launchWebnnChromium } from "../support/browser.js";
import { preferChannelsFirst, usePages } from "../support/pages.js";

// `npm run test:peers` and `npm run test:onnx` point this at their own sets.
const cases = await readFile(process.env.TENSORLANE_CASES ?? new URL("../fixtures/operators.json.gz", import.meta.url));

async function judgeAll(options) {
  const { loadModel } = await import("tensorlane");
  const { judge, readCases } = await import("/tests/support/cases.js");
  const { preferDevice } = await import("/tests/support/prefer-device.js");
  const { chromiumDepartsOn } = await import("/tests/support/chromium-faults.js");
  const problems = [];
  const backends = [];
  for (const testCase of await readCases(await (await fetch("/cases")).arrayBuffer())) {
    if (!options.backend && chromiumDepartsOn(testCase)) continue;
    let model;
    const load = (bytes) =>
      options.backend
        ? loadModel(bytes, options)
        : preferDevice("webnn", (more) => loadModel(bytes, { ...options, ...more }));
    const found = await judge(testCase, async (bytes) => (model = await load(bytes)));
    problems.push(...found.map((problem) => `${testCase.name}: ${problem}`));
    if (!testCase.error) backends.push(model.placement.backend);
  }
  return { problems, backends };
}

describe.each(
  [
    ["wasm", launchChromium, { backend: "wasm", threads: 2 }, 1],
    ["webnn", launchWebnnChromium, { threads: 1 }, 0.4],
    ["webnn", launchWebnnChromium, { threads: 1 }, 0.4, preferChannelsFirst],
  ].map(([backend, launch, options, leastShare, prepare]) => ({ backend, launch, options, leastShare, prepare })),
)("on $backend ($#)", ({ backend, launch, options, leastShare, prepare }) => {
  const open = usePages(launch);

  test("every case agrees with its peer", async () => {
    const { page } = await open({ routes: { "/cases": cases } });
    if (prepare) await page.evaluate(prepare);
    const { problems, backends } = await page.evaluate(judgeAll, options);
    expect(problems).toEqual([]);
    expect(backends.filter((each) => each === backend).length / backends.length).toBeGreaterThanOrEqual(leastShare);
  }, 900_000);
});
