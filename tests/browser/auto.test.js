// How "auto" chooses, in a Chromium whose WebNN works.
import { expect, test } from "@jest/globals";
import { launchWebnnChromium } from "../support/browser.js";
import { AUTO_SCENARIOS } from "../support/auto-scenarios.js";
import { settleInPage, usePages } from "../support/pages.js";
import { ACCUMULATOR } from "../support/tflite.js";

const open = usePages(launchWebnnChromium);
const openPage = async () => (await open({ routes: { "/accumulator": ACCUMULATOR } })).page;

test.each(Object.keys(AUTO_SCENARIOS))("%s", async (name) => {
  const [found, expected] = await (
    await openPage()
  ).evaluate(async (name) => {
    const { AUTO_SCENARIOS } = await import("/tests/support/auto-scenarios.js");
    const api = { ml: navigator.ml, MLGraphBuilder: globalThis.MLGraphBuilder };
    return AUTO_SCENARIOS[name](api, { accumulator: "/accumulator", negate: "/negate.tflite" });
  }, name);
  expect(found).toEqual(expected);
});

test.each([false, true])("on the real clock a trial has one of its two outcomes, with worker: %j", async (worker) => {
  const { backend, reasons } = await (await openPage()).evaluate(settleInPage, { worker, threads: 1 });
  const messages = reasons.filter(({ code }) => code !== "webgpu-unavailable").map(({ message }) => message);
  expect([backend, ...messages].join(" ")).toMatch(/^webnn$|^wasm .*it took [\d.]+ ms, and wasm took [\d.]+ ms$/);
});

test("a context that never comes leaves the model on wasm", async () => {
  const page = await openPage();
  await page.evaluate(() => {
    navigator.ml.createContext = () => new Promise(() => {});
  });
  expect(await page.evaluate(settleInPage, { threads: 1 })).toMatchObject({
    backend: "wasm",
    reasons: [
      { code: "webnn-unavailable", message: expect.stringContaining("no answer") },
      { code: "webgpu-unavailable" },
    ],
  });
});
