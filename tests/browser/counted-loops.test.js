// A counted loop is a Scan, which a Chromium whose WebNN works is given unrolled.
import { expect, test } from "@jest/globals";
import { launchWebnnChromium } from "../support/browser.js";
import { COUNTED } from "../support/counted-loops.js";
import { usePages } from "../support/pages.js";

const open = usePages(launchWebnnChromium);

async function runOnWebnn(inputs) {
  const { loadModel } = await import("tensorlane");
  const model = await loadModel("/loop", { backend: "webnn" });
  const outputs = await model.run(inputs.map((values) => Float32Array.from(values)));
  return Object.fromEntries(Object.entries(outputs).map(([name, { data }]) => [name, [...data]]));
}

// A loop without steps leaves WebNN nothing to do.
test.each(COUNTED.slice(1))("%s", async (_name, { file, inputs, expected }) => {
  const { page } = await open({ routes: { "/loop": file } });
  const outputs = await page.evaluate(
    runOnWebnn,
    inputs.map((data) => [...data]),
  );
  for (const [name, values] of Object.entries(expected()))
    expect(outputs[name]).toEqual(values.map((value) => expect.closeTo(value, 5)));
});
