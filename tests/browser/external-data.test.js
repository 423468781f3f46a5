// An ONNX model's external data in a page, where URLs may be relative and the model may be in a worker.
import { expect, test } from "@jest/globals";
import { launchChromium } from "../support/browser.js";
import { externalAffine } from "../support/onnx.js";
import { usePages } from "../support/pages.js";

const open = usePages(launchChromium);
const { model, data } = externalAffine("weights/a b.bin");
const ROUTES = {
  "/m/model.onnx": model,
  "/m/weights/a%20b.bin": data,
  "/m/outside.onnx": externalAffine("../secret").model,
  "/secret": data,
  "/latest": (_request, response) => response.writeHead(302, { Location: "/m/model.onnx" }).end(),
};

/** For `page.evaluate`: loads the model in each way, and gives the answers or the errors' codes. */
async function loadInPage(worker) {
  const { createRuntime, loadModel } = await import("tensorlane");
  const runtime = createRuntime();
  const blob = async (url) => (await fetch(url)).blob();
  const cases = [
    ["m/model.onnx?v=1"],
    ["/latest"],
    [await blob("m/model.onnx"), { "weights/a b.bin": await blob("m/weights/a b.bin") }],
    [URL.createObjectURL(await blob("m/model.onnx"))],
    ["m/outside.onnx"],
  ];
  const found = [];
  for (const load of [loadModel, runtime.load.bind(runtime)]) {
    for (const [source, externalData] of cases) {
      try {
        const loaded = await load(source, { worker, externalData, shapes: { x: [2, 2] } });
        const { y } = await loaded.run(Float32Array.of(1, 1, 2, 2));
        found.push(`${loaded.outputs[0].shape}: ${y.data}`);
        await loaded.dispose();
      } catch ({ code }) {
        found.push(code);
      }
    }
  }
  return found;
}

test.each([false, true])("the data is found, and never outside the folder, with worker: %s", async (worker) => {
  const { page, server } = await open({ routes: { ...ROUTES } });
  const expected = [...Array(3).fill("2,2: 12,23,14,26"), "invalid-option", "invalid-model"];
  expect(await page.evaluate(loadInPage, worker)).toEqual([...expected, ...expected]);
  expect(server.requests).not.toContain("/secret");
});
