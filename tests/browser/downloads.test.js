// What differs for a page's downloads: relative URLs, the browser's own cache, and headers that another origin hides.
import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { launchChromium } from "../support/browser.js";
import { file, inTurn, NEW, OLD, status, TAG, withServer } from "../support/faulty-server.js";
import { negateInPage, usePages } from "../support/pages.js";
import { tinyEncoder } from "../support/torch-fixtures.js";

const open = usePages(launchChromium);
const CORS = { "Access-Control-Allow-Origin": "*" };
const OLD_DATE = { "Last-Modified": "Tue, 01 Sep 2020 10:00:00 GMT" };

/** For `page.evaluate`: loads the URL so many times through one runtime, and gives each model's first output. */
async function loadInPage([url, times]) {
  const runtime = (await import("tensorlane")).createRuntime({ backend: "wasm", threads: 1 });
  const found = [];
  while (found.length < times) found.push((await (await runtime.load(url)).run(new Float32Array(4).fill(1))).y.data[0]);
  return found;
}

/** Gives the options of a file that breaks off once the page has read `most` bytes. `watch` it before the page asks. */
function breakAfter(most) {
  let report;
  const received = new Promise((resolve) => (report = resolve));
  async function watch(page) {
    await page.exposeFunction("report", report);
    await page.evaluate((most) => {
      for (const { prototype } of [ReadableStreamDefaultReader, ReadableStreamBYOBReader]) {
        const { read } = prototype;
        prototype.read = async function (...args) {
          const result = await read.apply(this, args);
          this.count = (this.count ?? 0) + (result.value?.length ?? 0);
          if (this.count === most) globalThis.report();
          return result;
        };
      }
    }, most);
  }
  return { most, received: () => received, watch };
}

test.each(["model?token=SECRET", "./model/?token=SECRET#top", "/model?token=SECRET"])(
  "the relative folder %s loads, and each request has its query",
  async (location) => {
    const { page } = await open({ folders: { "/model/": tinyEncoder("embedder") } });
    const queries = new Set();
    page.on("request", (request) => request.url().includes("/model") && queries.add(new URL(request.url()).search));
    const [length, dimensions] = await page.evaluate(async (location) => {
      const bert = await (await import("tensorlane/bert")).loadBert(location, { backend: "wasm" });
      return [(await bert.embed(["the cat"]))[0].length, bert.dimensions];
    }, location);
    expect([length, [...queries]]).toEqual([dimensions, ["?token=SECRET"]]);
  },
);

test("an error holds no password and no token", async () => {
  const { page, server } = await open({ routes: { "/page": "<html></html>" } });
  const withUser = server.url.replace("http://", "//user:SECRET@");
  const locations = ["absent?token=SECRET", "/page?token=SECRET", `${withUser}/m`, `http:${withUser}/m?token=SECRET`];
  const errors = await page.evaluate(async (locations) => {
    const loads = [(await import("tensorlane")).loadModel, (await import("tensorlane/bert")).loadBert];
    const textOf = ({ code, stack, cause }) => `${code} ${stack} ${cause?.stack}`;
    return Promise.all(loads.flatMap((load) => locations.map((location) => load(location).catch(textOf))));
  }, locations);
  for (const error of errors) expect(error).toMatch(/^(fetch-failed|invalid-model) (?![^]*SECRET)/);
});

test("a download from another origin goes on from where it broke off, with no preflight", async () => {
  const { page } = await open();
  const headers = { ...CORS, "Cache-Control": "no-store", ...OLD_DATE };
  const cut = breakAfter(600);
  await cut.watch(page);
  await withServer(inTurn(status(503, CORS), file(OLD, headers, cut)), async (url, requests) => {
    expect(await page.evaluate(loadInPage, [url, 1])).toEqual([-1]);
    expect(requests.map(({ headers }) => headers.range)).toEqual([undefined, undefined, "bytes=600-"]);
  });
});

test("the wasm's download is tried again too, and goes on from where it broke off", async () => {
  const wasm = readFileSync(new URL("../../dist/wasm/relaxed.wasm", import.meta.url));
  const headers = { ...TAG, "Content-Type": "application/wasm", "Cache-Control": "no-store" };
  const cut = breakAfter(5000);
  const [answers, ranges] = [[status(503), file(wasm, headers, cut), file(wasm, headers)], []];
  const serve = (request, response) => answers[ranges.push(request.headers.range) - 1](request, response);
  const { page } = await open({ routes: { "/dist/wasm/relaxed.wasm": serve } });
  await cut.watch(page);
  expect(await page.evaluate(negateInPage, { backend: "wasm" })).toMatchObject({ last: -4 });
  expect(ranges).toEqual([undefined, undefined, "bytes=5000-"]);
});

test("an error holds no token of the wasm's URL", async () => {
  const { page, server } = await open();
  await page.evaluate(async () =>
    (await import("tensorlane")).configure({ locateFile: (name) => `${name}?key=SECRET` }),
  );
  const { message } = await page.evaluate(negateInPage, {});
  expect(message).toContain(`${server.url}/relaxed.wasm: the server answered 404`);
  expect(message).not.toContain("SECRET");
});

test.each([
  [{ "Cache-Control": "no-store" }, [-1, 1]],
  [{ "Cache-Control": "no-cache" }, [-1, 1]],
  [OLD_DATE, [-1, 1]],
  [{ "Cache-Control": "max-age=600" }, [-1, -1]],
])("a runtime heeds %j, from its own origin and from another", async (rule, expected) => {
  const versions = () => {
    const headers = { ...CORS, ...rule };
    const answers = [file(OLD, { ...headers, ...TAG }), file(NEW, { ...headers, ETag: '"2"' })];
    return (request, response) => answers.shift()(request, response);
  };
  const { page } = await open({ routes: { "/own": versions() } });
  expect(await page.evaluate(loadInPage, ["own", 2])).toEqual(expected);
  await withServer(versions(), async (url) => expect(await page.evaluate(loadInPage, [url, 2])).toEqual(expected));
});

test.each(["runtime.load", "loadModel"])(
  "after one %s has given up on a stalled response, the next gets past it",
  async (name) => {
    const headers = { ...TAG, "Cache-Control": "max-age=600" };
    const answers = [file(OLD, headers, { most: 100, stalls: true })];
    const { page } = await open({
      routes: { "/m": (...request) => (answers.shift() ?? file(OLD, headers))(...request) },
    });
    const loaded = await page.evaluate(async (name) => {
      const { createRuntime, loadModel } = await import("tensorlane");
      const runtime = createRuntime();
      const load = name === "loadModel" ? loadModel : runtime.load.bind(runtime);
      // No deadline may help here.
      globalThis.setInterval = () => 0;
      const impatient = new AbortController();
      let first;
      await Promise.all([
        new Promise(
          (onProgress) => (first = load("m", { signal: impatient.signal, onProgress }).catch(() => "gave up")),
        ),
        new Promise((onProgress) => load("m", { onProgress }) && setTimeout(onProgress, 1000)),
      ]);
      impatient.abort();
      return [await first, (await load("m", { backend: "wasm" })).outputs.length];
    }, name);
    expect(loaded).toEqual(["gave up", 1]);
  },
);

test("a silent request waits while an earlier download goes on, but not while later ones do", async () => {
  let count = 0;
  const trickle = async (_request, response) => {
    for (let start = 0; start < OLD.length; start += 32) {
      response.write(OLD.subarray(start, start + 32));
      await new Promise((resolve) => setTimeout(resolve, 200));
    }
    response.end();
  };
  const { page } = await open({ routes: { "/slow": trickle, "/silent": () => count++ } });
  const order = await page.evaluate(async () => {
    const { inspectModel } = await import("tensorlane");
    await inspectModel("negate.tflite");
    // Deadlines count the ticks of an interval, so these pass 10 times as fast.
    const { setInterval } = globalThis;
    globalThis.setInterval = (tick, delay) => setInterval(tick, delay / 10);
    const ended = [];
    const slow = inspectModel("slow").then(() => ended.push("slow"));
    inspectModel("silent").catch(({ code }) => ended.push(code));
    await slow;
    while (ended.length < 2) await inspectModel("negate.tflite");
    return ended;
  });
  expect([order, count]).toEqual([["slow", "fetch-failed"], 2]);
});
