// Random calls, valid and not, on our MLGraphBuilder and on Chromium's.

import { expect, test } from "@jest/globals";
import { launchWebnnChromium } from "../support/browser.js";
import { METHODS } from "../support/builder-calls.js";
import { usePages } from "../support/pages.js";

const CALLS = Number(process.env.TENSORLANE_CALLS ?? 60);
const open = usePages(launchWebnnChromium);

async function compareInPage({ method, count }) {
  const { randomCall } = await import("/tests/support/builder-calls.js");
  const { firstDifference, tryCall } = await import("/tests/support/builder-trials.js");
  const { chromiumDeparts } = await import("/tests/support/chromium-faults.js");
  const ours = await import("tensorlane/webnn");
  const context = await ours.ml.createContext({ threads: 1 });
  let native;
  const tally = { refused: 0, computed: 0, differences: [] };
  for (let seed = 0; seed < count; seed++) {
    if (!native) void (native = await navigator.ml.createContext()).lost.then(() => (native = undefined));
    const call = randomCall(method, seed);
    const actual = await tryCall(context, ours.MLGraphBuilder, call);
    const expected = await tryCall(native, globalThis.MLGraphBuilder, call);
    const departs = chromiumDeparts(call, expected);
    const outline = ({ error, descriptors }) => error ?? JSON.stringify(descriptors);
    let problem;
    if (!actual.error && !actual.values) problem = `it fails: ${actual.message}`;
    else if (departs === "validation") continue;
    else if (outline(actual) !== outline(expected))
      problem = `${outline(actual)}, not ${outline(expected)}: ${actual.message ?? expected.message}`;
    else if (expected.error) tally.refused++;
    else if (expected.values && !departs) [problem] = [firstDifference(actual, expected), tally.computed++];
    if (problem) tally.differences.push(`${problem} in ${JSON.stringify(call)}`);
  }
  return tally;
}

test.each(METHODS)("%s gives Chromium's shapes, results and errors", async (method) => {
  const { page } = await open();
  const { refused, computed, differences } = await page.evaluate(compareInPage, { method, count: CALLS });
  expect(differences).toEqual([]);
  expect(Math.min(refused, computed)).toBeGreaterThan(0);
});

test("every method that Chromium has is tried", async () => {
  const { page } = await open();
  const methods = await page.evaluate(() => Object.keys(globalThis.MLGraphBuilder.prototype));
  expect(methods.sort()).toEqual([...METHODS, "build", "constant", "input"].sort());
});
