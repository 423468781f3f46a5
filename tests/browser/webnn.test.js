// In a Chromium whose WebNN works.
import { expect, test } from "@jest/globals";
import { launchWebnnChromium } from "../support/browser.js";
import { negateInPage, probeInPage, usePages } from "../support/pages.js";
import { elementwise, Op, writeModel } from "../support/tflite.js";

const open = usePages(launchWebnnChromium);
const reason = (code, pattern) => ({ code, message: expect.stringMatching(pattern) });

test("the probe reads a context's limits", async () => {
  const { page } = await open();
  expect((await page.evaluate(probeInPage)).webnn).toMatchObject({
    available: true,
    preferredInputLayout: "nhwc",
    operators: expect.arrayContaining(["conv2d", "softmax"]),
  });
});

test.each([{}, { backend: "webnn" }, { device: "cpu" }])("%j runs on WebNN", async (options) => {
  const { page } = await open();
  expect(await page.evaluate(negateInPage, options)).toEqual({ last: -4, backend: "webnn", threads: 1, reasons: [] });
});

test("what WebNN cannot run goes to wasm, or is refused by name", async () => {
  const FLOAT64 = 10;
  const { page } = await open({
    routes: { "/wide": writeModel(elementwise(Op.NEG, ["x"], { dtype: FLOAT64, shape: [1] })) },
  });
  const [automatic, forced] = await page.evaluate(async () => {
    const { loadModel } = await import("tensorlane");
    const model = await loadModel("/wide");
    const { y } = await model.run(Float64Array.of(0.1));
    const { code, message } = await loadModel("/wide", { backend: "webnn" }).catch((error) => error);
    return [
      { y: y.data[0], ...model.placement },
      { code, message },
    ];
  });
  expect(automatic).toMatchObject({
    y: -0.1,
    backend: "wasm",
    reasons: [reason("webnn-unsupported", /#0 NEG.*float64/)],
  });
  expect(forced).toEqual(reason("unsupported-operator", /#0 NEG/));
});

test("a failed build leads to wasm", async () => {
  const { page } = await open();
  await page.evaluate(() => {
    globalThis.MLGraphBuilder.prototype.build = () => Promise.reject(new Error("out of luck"));
  });
  const reasons = [reason("webnn-failed", /build failed: out of luck/)];
  expect(await page.evaluate(negateInPage, {})).toMatchObject({ last: -4, backend: "wasm", reasons });
  expect(await page.evaluate(negateInPage, { backend: "webnn" })).toEqual(reason("backend-failed", /build failed/));
});

test("overlapping runs each get their own answer, even if the context is lost among them", async () => {
  const { page } = await open();
  const { answers, placement } = await page.evaluate(async () => {
    const { loadModel } = await import("tensorlane");
    const context = await navigator.ml.createContext();
    const webnn = { ml: { createContext: async () => context }, MLGraphBuilder: globalThis.MLGraphBuilder };
    const model = await loadModel("negate.tflite", { webnn });
    const reused = new Float32Array(4);
    const runs = Array.from({ length: 50 }, (_, index) => model.run(reused.fill(index + 1)));
    await runs[20];
    context.destroy();
    return { answers: (await Promise.all(runs)).map(({ y }) => y.data[0]), placement: model.placement };
  });
  expect(answers).toEqual(Array.from({ length: 50 }, (_, index) => -1 - index));
  expect(placement).toMatchObject({ backend: "wasm", reasons: [reason("webnn-failed", /lost/)] });
});
