// The option `cache` in Cache Storage, with a model from another origin that answers no preflight.
import { expect, test } from "@jest/globals";
import { launchChromium } from "../support/browser.js";
import { NEW, OLD, status } from "../support/faulty-server.js";
import { digestOf, padded, signedRedirect, withSite } from "../support/mutable-site.js";
import { usePages } from "../support/pages.js";
import { filesOf, safetensorsFile } from "../support/torch-fixtures.js";

const open = usePages(launchChromium);
const LARGE = padded(OLD, 9);

/** The browser's own cache keeps none of these responses, so it cannot stand in for ours. */
const exposed = (bytes) => ({
  ETag: `"${digestOf(bytes)}"`,
  "Cache-Control": "no-store",
  "Access-Control-Expose-Headers": "ETag",
});

/** Loads the model, and gives its first output or the error's code. */
function run(page, url, options) {
  const inPage = async ([url, options]) => {
    try {
      const model = await (await import("tensorlane")).loadModel(url, { backend: "wasm", cache: true, ...options });
      return (await model.run(new Float32Array(4).fill(1))).y.data[0];
    } catch ({ code }) {
      return code;
    }
  };
  return page.evaluate(inPage, [url, options]);
}

const reloadAndRun = (page, url, options) => page.reload().then(() => run(page, url, options));
const keysIn = (page) =>
  page.evaluate(async () => (await (await caches.open("tensorlane")).keys()).map(({ url }) => url));

test.each([false, true])("a second page load downloads nothing, and works offline, with worker: %s", (worker) =>
  withSite({ "/m": signedRedirect("/blob"), "/blob": LARGE }, async (site) => {
    site.headers = exposed;
    const { page } = await open();
    const url = `${site.url}/m?token=SECRET`;
    const load = () => reloadAndRun(page, url, { worker });
    expect(await site.watch(load)).toMatchObject({ result: -1, sent: LARGE.length });
    expect(await site.watch(load)).toEqual({ result: -1, sent: 0, requests: ["HEAD /m", "HEAD /blob"] });
    await page.context().setOffline(true);
    expect(await site.watch(() => run(page, url, { worker }))).toEqual({ result: -1, sent: 0, requests: [] });
    await page.context().setOffline(false);

    site.files["/blob"] = NEW;
    expect(await load()).toBe(1);
    expect(await keysIn(page)).toEqual(
      [digestOf(NEW), "index"].map((name) => `https://tensorlane.invalid/v1/${digestOf(url)}/${name}`),
    );
    site.fault = () => status(404);
    expect(await load()).toBe("fetch-failed");
  }),
);

test("a hidden ETag leaves the date to go by, and the browser's own cache serves no old version", () =>
  withSite({ "/m": OLD }, async (site) => {
    const dateOf = (bytes) => `Tue, 01 Sep 2020 1${Number(bytes === NEW)}:00:00 GMT`;
    site.headers = (bytes) => ({
      ETag: `"${digestOf(bytes)}"`,
      "Last-Modified": dateOf(bytes),
      "Cache-Control": "max-age=999",
    });
    const { page } = await open();
    const load = () => reloadAndRun(page, `${site.url}/m`);
    await load();
    expect(await site.watch(load)).toEqual({ result: -1, sent: 0, requests: ["HEAD /m"] });
    site.fault = ({ method }) => method === "HEAD" && status(405);
    expect(await site.watch(load)).toEqual({ result: -1, sent: 1, requests: ["HEAD /m", "GET /m"] });
    site.files["/m"] = NEW;
    expect(await load()).toBe(1);
  }));

test("a store that was written by hand in the format v1 opens, unless it is altered or deleted", () =>
  withSite({ "/m": OLD }, async (site) => {
    site.headers = exposed;
    const { page } = await open();
    const url = `${site.url}/m`;
    const put = (name, bytes) =>
      page.evaluate(
        async ([key, bytes]) => (await caches.open("tensorlane")).put(key, new Response(new Uint8Array(bytes))),
        [`https://tensorlane.invalid/v1/${digestOf(url)}/${name}`, [...bytes]],
      );
    const entry = { blocks: [digestOf(OLD)], size: 1024, length: 1024, validator: digestOf(`"${digestOf(OLD)}"`) };
    const json = JSON.stringify({ [digestOf(url)]: entry });
    await put("index", Buffer.from(`${digestOf(json)}\n${json}`));
    await put(digestOf(OLD), OLD);
    const load = () => site.watch(() => run(page, url));
    expect(await load()).toMatchObject({ result: -1, sent: 0 });
    await put(digestOf(OLD), NEW);
    expect(await load()).toMatchObject({ result: -1, sent: OLD.length });
    expect(await load()).toMatchObject({ result: -1, sent: 0 });
    await page.evaluate(() => caches.delete("tensorlane"));
    expect(await load()).toMatchObject({ result: -1, sent: OLD.length });
  }));

test("a full quota is no error, and leaves no part of the file", () =>
  withSite({ "/large": LARGE, "/small": NEW }, async (site) => {
    site.headers = exposed;
    const { page, server } = await open();
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Storage.overrideQuotaForOrigin", { origin: server.url, quotaSize: 6e6 });
    const load = (path) => site.watch(() => reloadAndRun(page, site.url + path));
    await load("/small");
    const keys = await keysIn(page);
    const whole = { result: -1, sent: LARGE.length };
    expect([await load("/large"), await load("/large")]).toMatchObject([whole, whole]);
    expect(await keysIn(page)).toEqual(keys);
    expect(await load("/small")).toMatchObject({ result: 1, sent: 0 });
  }));

test("two frames that fill the store at once leave one whole copy", () =>
  withSite({ "/m": LARGE }, async (site) => {
    site.headers = exposed;
    const { page } = await open();
    await page.evaluate(() => {
      const frame = document.body.appendChild(Object.assign(document.createElement("iframe"), { src: "/" }));
      return new Promise((resolve) => (frame.onload = () => resolve()));
    });
    expect(await Promise.all(page.frames().map((frame) => run(frame, `${site.url}/m`)))).toEqual([-1, -1]);
    expect(await keysIn(page)).toHaveLength(4);
    site.disconnect();
    expect(await reloadAndRun(page, `${site.url}/m`)).toBe(-1);
  }));

test("a page that is not secure has no store, and loads all the same", async () => {
  const { page, server } = await open();
  // A blank page is no secure context. It has no origin either, so its requests need CORS.
  await page.route(`${server.url}/**`, async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, headers: { ...response.headers(), "access-control-allow-origin": "*" } });
  });
  await page.goto("about:blank");
  await page.setContent(`<script type="importmap">{"imports":{"tensorlane":"${server.url}/dist/browser.js"}}</script>`);
  expect(await page.evaluate(() => [isSecureContext, typeof caches])).toEqual([false, "undefined"]);
  expect(await run(page, `${server.url}/negate.tflite`)).toBe(-1);
  expect(await run(page, `${server.url}/negate.tflite`, { cache: "folder" })).toBe("invalid-option");
});

test("a file of many blocks is whole when it is read into memory", () => {
  const header = { w: { dtype: "U8", shape: [LARGE.length], data_offsets: [0, LARGE.length] } };
  return withSite({ "/m": safetensorsFile(header, LARGE) }, async (site) => {
    site.headers = exposed;
    const { page } = await open();
    const inPage = async (url) => {
      const { w } = await (await import("tensorlane/graph")).loadSafetensors(url, { cache: true });
      return [...new Uint8Array(await crypto.subtle.digest("SHA-256", w.data))];
    };
    const read = async () => Buffer.from(await page.evaluate(inPage, `${site.url}/m`)).toString("hex");
    expect(await read()).toBe(digestOf(LARGE));
    expect(await site.watch(read)).toMatchObject({ result: digestOf(LARGE), sent: 0 });
  });
});

test("loadBert downloads nothing on a second page load, and opens without its server", () => {
  const files = Object.entries(filesOf("embedder")).map(([name, bytes]) => [`/model/${name}`, bytes]);
  return withSite(Object.fromEntries(files), async (site) => {
    site.headers = exposed;
    const { page } = await open();
    const inPage = async (url) => {
      const bert = await (await import("tensorlane/bert")).loadBert(url, { backend: "wasm", cache: true });
      return [...(await bert.embed(["the cat"]))[0]];
    };
    const embed = () => page.reload().then(() => page.evaluate(inPage, `${site.url}/model`));
    const result = await embed();
    expect(await site.watch(embed)).toMatchObject({ result, sent: 0 });
    site.disconnect();
    expect(await embed()).toEqual(result);
  });
});
