import { describe, expect, test } from "@jest/globals";
import { launchWebnnChromium } from "../support/browser.js";
import { negateInPage, usePages } from "../support/pages.js";
import { SCENARIOS } from "../support/scenarios.js";
import { CUBIC, RUNNING_SUM } from "../support/tflite.js";

const open = usePages(launchWebnnChromium);

async function play([name, options]) {
  const { SCENARIOS } = await import("/tests/support/scenarios.js");
  return SCENARIOS[name]({ negate: "/negate.tflite", runningSum: "/sum" }, options);
}

describe.each([
  { backend: "webnn" },
  { backend: "wasm", threads: 2 },
  { backend: "webnn", worker: true },
  { backend: "wasm", threads: 2, worker: true },
])("with %j", (options) => {
  test.each(Object.keys(SCENARIOS))("%s", async (name) => {
    const { page } = await open({ routes: { "/sum": RUNNING_SUM } });
    const [found, expected] = await page.evaluate(play, [name, options]);
    expect(found).toEqual(expected);
  });
});

test("a worker does not start a run that has been aborted", async () => {
  const { page } = await open({ routes: { "/cubic": CUBIC } });
  const [found, expected] = await page.evaluate(async () =>
    (await import("/tests/support/scenarios.js")).abortWaitingRuns("/cubic"),
  );
  expect(found).toEqual(expected);
});

test("a worker has threads, and shares the page's download", async () => {
  const { page, server } = await open();
  for (const worker of [true, false]) {
    expect(await page.evaluate(negateInPage, { backend: "wasm", threads: 2, worker })).toMatchObject({
      last: -4,
      threads: 2,
    });
  }
  expect(server.requests.filter((path) => path.endsWith(".wasm"))).toHaveLength(1);
});

test("a worker that does not load is an error, and the next load tries again", async () => {
  const routes = { "/dist/browser.worker.js": (_request, response) => response.writeHead(404).end() };
  const { page } = await open({ routes });
  expect(await page.evaluate(negateInPage, { worker: true })).toEqual({
    code: "backend-unavailable",
    message: expect.stringMatching(/worker/),
  });
  delete routes["/dist/browser.worker.js"];
  expect(await page.evaluate(negateInPage, { worker: true })).toMatchObject({ last: -4 });
});

test("a worker that never answers is an error, and does not hold up one from another script", async () => {
  const routes = {};
  const asked = new Promise((resolve) => {
    routes["/mute.js"] = (_request, response) =>
      resolve(
        response
          .writeHead(200, { "Content-Type": "text/javascript", "Cross-Origin-Embedder-Policy": "require-corp" })
          .end(),
      );
  });
  const { page } = await open({ routes });
  const locate = async (script) =>
    (await import("tensorlane")).configure({
      locateFile: (name) => (name === "browser.worker.js" ? script : undefined),
    });
  await page.clock.install();
  await page.evaluate(locate, "/mute.js");
  const mute = page.evaluate(negateInPage, { worker: true });
  await asked;
  await page.evaluate(locate, undefined);
  expect(await page.evaluate(negateInPage, { worker: true })).toMatchObject({ last: -4 });
  await page.clock.runFor(20_000);
  expect(await mute).toEqual({ code: "backend-unavailable", message: expect.stringMatching(/worker.*no answer/) });
});
