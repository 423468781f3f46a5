// The option `cache` with a folder: what is downloaded again, what is served offline, and what is never served.
import { afterAll, describe, expect, test } from "@jest/globals";
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { createRuntime, diagnose, inspectModel, loadModel } from "tensorlane";
import { loadSafetensors } from "tensorlane/graph";
import { exportTosa } from "tensorlane/tosa";
import { hurryDeadlines } from "../support/deadlines.js";
import { failure, withModel } from "../support/expectations.js";
import { file, firstOf, NEW, OLD, status } from "../support/faulty-server.js";
import { digestOf, padded, signedRedirect, withSite } from "../support/mutable-site.js";
import { externalAffine } from "../support/onnx.js";

const WASM = { backend: "wasm", threads: 1 };
const [LARGE_OLD, LARGE_NEW] = [padded(OLD, 9), padded(Buffer.concat([NEW, Buffer.alloc(2)]), 9)];
const PAGE = status(200, { "Content-Type": "text/html", ETag: '"page"' }, "<!DOCTYPE html><p>Sign in</p>");
const DATE = "Tue, 01 Sep 2020 10:00:00 GMT";

const root = mkdtempSync(join(tmpdir(), "tensorlane-cache-"));
afterAll(() => rmSync(root, { recursive: true }));

const pathsIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());
const sizeOf = (folder) => pathsIn(folder).reduce((sum, path) => sum + statSync(path).size, 0);

/** Runs `use(site, load, cache)` with an empty cache. `load` gives the first output of the model at /m. */
function withCache(files, use) {
  const cache = mkdtempSync(join(root, "cache-"));
  return withSite(files, (site) => {
    const load = (options, path = "/m") => withModel(site.url + path, { ...WASM, cache, ...options }, firstOf);
    return use(site, load, cache);
  });
}

/** Expects that a load finds nothing to serve. A 503 that asks for a long wait ends it without retries. */
function expectNothingStored(site, load) {
  site.fault = () => status(503, { "Retry-After": "100" });
  return failure("fetch-failed", load).finally(() => (site.fault = () => undefined));
}

test.each([false, true])("a second load downloads nothing, and works offline, with worker: %s", (worker) =>
  withCache({ "/m": signedRedirect("/blob"), "/blob": LARGE_OLD }, async (site, load) => {
    expect(await site.watch(() => load({ worker }))).toMatchObject({ result: -1, sent: LARGE_OLD.length });
    const progress = [];
    const second = await site.watch(() => load({ worker, onProgress: (each) => progress.push(each) }));
    expect(second).toEqual({ result: -1, sent: 0, requests: ["HEAD /m", "HEAD /blob"] });
    const total = LARGE_OLD.length;
    expect(progress).toEqual([2 ** 22, 2 ** 23, total].map((loaded) => ({ loaded, total })));
    site.disconnect();
    expect(await load({ worker })).toBe(-1);
  }),
);

const dateOf = (bytes) => (bytes === OLD ? DATE : DATE.replace("10:", "11:"));

test.each([
  ["a short ETag", (bytes) => ({ ETag: bytes === OLD ? '"1"' : '"2"' }), 0],
  ["a weak ETag", (bytes, { method }) => ({ ETag: `${method === "GET" ? "W/" : ""}"${bytes === OLD}"` }), 0],
  ["a date", (bytes) => ({ "Last-Modified": dateOf(bytes) }), 0],
  ["an ETag for HEAD alone", (bytes, { method }) => (method === "HEAD" ? { ETag: `"${bytes === OLD}"` } : {}), 0],
  ["an ETag for GET alone", (bytes, { method }) => (method === "GET" ? { ETag: `"${bytes === OLD}"` } : {}), 1],
  ["a date that is not yet past", () => ({ "Last-Modified": DATE, Date: DATE }), 1 + OLD.length],
  ["nothing", () => ({}), 1 + OLD.length],
])("a change is noticed if the server gives %s", (_name, headers, sent) =>
  withCache({ "/m": signedRedirect("/blob"), "/blob": OLD }, async (site, load) => {
    site.headers = headers;
    await load();
    expect(await site.watch(load)).toMatchObject({ result: -1, sent });
    site.files["/blob"] = NEW;
    expect(await load()).toBe(1);
    site.disconnect();
    expect(await load()).toBe(1);
  }),
);

test.each([403, 404, 405, 500])("a server that answers HEAD with %s is asked for one byte", (code) =>
  withCache({ "/m": OLD }, async (site, load) => {
    site.fault = ({ method }) => method === "HEAD" && status(code);
    await load();
    expect(await site.watch(load)).toMatchObject({ result: -1, sent: 1 });
    site.files["/m"] = NEW;
    expect(await load()).toBe(1);
  }),
);

test("files with one ETag are told apart by their queries, their lengths, and where a redirect leads", () =>
  withCache({ "/m?v=1": OLD, "/m?v=2": NEW, "/other": OLD }, async (site, load) => {
    site.headers = () => ({ ETag: '"same"' });
    expect([await load({}, "/m?v=1"), await load({}, "/m?v=2")]).toEqual([-1, 1]);
    const found = [];
    for (const Location of ["/m?v=1", "/m?v=2", "/other"]) {
      site.files["/latest"] = status(302, { Location });
      found.push(await load({}, "/latest"));
    }
    site.files["/other"] = Buffer.concat([NEW, Buffer.alloc(4)]);
    expect([...found, await load({}, "/latest")]).toEqual([-1, 1, -1, 1]);
    site.disconnect();
    expect([await load({}, "/m?v=1"), await load({}, "/m?v=2")]).toEqual([-1, 1]);
  }));

test("the store holds no token, signature or header", () =>
  withCache({ "/m": signedRedirect("/blob"), "/blob": OLD }, async (site, load, cache) => {
    site.headers = () => ({ ETag: '"SECRET"', "Set-Cookie": "SECRET" });
    await load({}, "/m?token=SECRET");
    const stored = pathsIn(cache).map((path) => path + readFileSync(path));
    expect(stored).toHaveLength(2);
    expect(stored.join()).not.toMatch(/SECRET|127\.0\.0\.1/);
  }));

test.each([
  ["answers 503", status(503)],
  ["answers 429", status(429, { "Retry-After": "30" })],
])("the stored file serves if the server %s", (_name, fault) =>
  withCache({ "/m": OLD }, async (site, load) => {
    await load();
    site.fault = () => fault;
    expect(await load()).toBe(-1);
  }),
);

test("the stored file serves if the server hangs", () =>
  withCache({ "/m": OLD }, async (site, load) => {
    await load();
    site.fault = () => () => {};
    const hurried = hurryDeadlines(10);
    expect(await load().finally(() => hurried.mockRestore())).toBe(-1);
  }));

test.each([401, 403, 404, 410])("the stored file does not serve if the server answers %s", (code) =>
  withCache({ "/m": OLD }, async (site, load) => {
    await load();
    site.fault = () => status(code);
    expect(await failure("fetch-failed", load)).toContain(`answered ${code}`);
    site.fault = () => undefined;
    expect(await site.watch(load)).toMatchObject({ result: -1, sent: 0 });
  }),
);

test("the stored file does not serve once the server names another, even if that fails to arrive", () =>
  withCache({ "/m": OLD }, async (site, load) => {
    await load();
    site.files["/m"] = NEW;
    site.fault = ({ method }) => method === "GET" && status(503, { "Retry-After": "100" });
    await failure("fetch-failed", load);
  }));

describe("a stored file that is", () => {
  const flip = (bytes) => ((bytes[bytes.length - 9] ^= 1), bytes);
  test.each([
    ["cut", (path) => writeFileSync(path, readFileSync(path).subarray(0, -1))],
    ["altered", (path) => writeFileSync(path, flip(readFileSync(path)))],
    ["deleted", (path) => rmSync(path)],
  ])("%s is not served, and is downloaded again", (_name, damage) =>
    withCache({ "/m": LARGE_OLD }, async (site, load, cache) => {
      await load();
      expect(pathsIn(cache)).toHaveLength(4);
      for (const path of pathsIn(cache)) {
        damage(path);
        await expectNothingStored(site, load);
        expect(await site.watch(load)).toMatchObject({ result: -1, sent: LARGE_OLD.length });
      }
      expect(await site.watch(load)).toMatchObject({ result: -1, sent: 0 });
    }),
  );
});

test("a damaged file is replaced by a new version, even if the server fails to say which it has", () =>
  withCache({ "/m": OLD }, async (site, load, cache) => {
    await load();
    rmSync(pathsIn(cache).find((path) => path.endsWith(digestOf(OLD))));
    site.files["/m"] = NEW;
    site.fault = ({ method, headers }) => (method === "HEAD" || headers.range) && status(503);
    expect(await load()).toBe(await withModel(NEW, WASM, firstOf));
  }));

test("a folder in a block's place is cleared away", () =>
  withCache({ "/m": OLD }, async (site, load, cache) => {
    await load();
    const block = pathsIn(cache).find((path) => path.endsWith(digestOf(OLD)));
    rmSync(block);
    mkdirSync(block);
    site.files["/m"] = NEW;
    await load();
    site.files["/m"] = OLD;
    await load();
    expect(await site.watch(load)).toMatchObject({ result: -1, sent: 0 });
  }));

test("a model that is opened as the wrong kind of file offline is not lost", () =>
  withCache({ "/m": OLD }, async (site, load, cache) => {
    await load();
    site.disconnect();
    await failure("invalid-model", () => loadSafetensors(`${site.url}/m`, { cache }));
    expect(await load()).toBe(-1);
  }));

test.each([
  ["a page", PAGE],
  ["an error in JSON", status(200, { ETag: '"json"' }, '{"error":"Try later"}')],
  ["the start of a model", status(200, { ETag: `"${digestOf(NEW)}"` }, NEW.subarray(0, 100))],
])("%s with the status 200 is not kept, and does not replace a model", (_name, answer) =>
  withCache({ "/m": answer }, async (site, load, cache) => {
    await failure("invalid-model", load);
    expect(sizeOf(cache)).toBe(0);
    site.files["/m"] = OLD;
    expect(await load()).toBe(-1);
    site.files["/m"] = answer;
    await failure("invalid-model", load);
    site.disconnect();
    expect(await load()).toBe(-1);
  }),
);

test("a body that ends early without an error is not kept, even if it loads", () =>
  withCache({ "/m": OLD }, async (site, load) => {
    const start = OLD.subarray(0, -8);
    const short = async () => new Response(start, { headers: { "Content-Length": OLD.length } });
    expect(await load({ fetch: short })).toBe(-1);
    await expectNothingStored(site, load);
    site.fault = ({ method }) => method === "GET" && status(200, {}, start);
    expect(await load()).toBe(-1);
    await expectNothingStored(site, load);
  }));

test.each([
  ["goes on", { ETag: '"1"' }],
  ["starts again", {}],
])("a download that breaks off and %s is stored whole", (_name, headers) =>
  withCache({}, async (site, load, cache) => {
    const answers = [file(LARGE_OLD, headers, { most: 5e6 }), file(LARGE_OLD, headers)];
    site.fault = ({ method }) => method === "GET" && answers.shift();
    await load();
    const blocks = [0, 1, 2].map((index) => digestOf(LARGE_OLD.subarray(index * 2 ** 22, (index + 1) * 2 ** 22)));
    expect(pathsIn(cache).map((path) => path.split(/[/\\]/).at(-1))).toEqual([...blocks, "index"].sort());
    site.disconnect();
    expect(await load()).toBe(-1);
  }),
);

test("neither an aborted download nor an old version is served or left behind", () =>
  withCache({ "/m": LARGE_OLD }, async (site, load, cache) => {
    const controller = new AbortController();
    const onProgress = ({ loaded }) => loaded > 5e6 && controller.abort();
    await expect(load({ signal: controller.signal, onProgress })).rejects.toMatchObject({ name: "AbortError" });
    await expectNothingStored(site, load);
    for (const bytes of [LARGE_NEW, LARGE_OLD, NEW]) {
      site.files["/m"] = bytes;
      await load();
      expect(sizeOf(cache) - bytes.length).toBeLessThan(1000);
    }
  }));

test("a folder that cannot be made is no error", () =>
  withCache({ "/m": LARGE_OLD }, async (_site, load, cache) => {
    writeFileSync(join(cache, "file"), "");
    expect(await load({ cache: join(cache, "file", "folder") })).toBe(-1);
  }));

/** Loads the model in a process of its own, which a shell starts after `prelude`. */
async function loadInProcess(url, cache, prelude = ":") {
  const program = `const model = await (await import("tensorlane")).loadModel(process.argv[1], { cache: process.argv[2], threads: 1 });
    console.log((await model.run(Float32Array.of(1, 1, 1, 1))).y.data[0]);`;
  const node = [process.execPath, "--input-type=module", "-e", program, url, cache];
  return Number((await promisify(execFile)("sh", ["-c", `${prelude}; exec "$@"`, "sh", ...node])).stdout);
}

test("a disk that refuses a write is no error, and keeps neither a part nor the old version", () =>
  withCache({ "/m": OLD }, async (site, load, cache) => {
    await load();
    site.files["/m"] = LARGE_NEW;
    expect(await loadInProcess(`${site.url}/m`, cache, "ulimit -f 1000")).toBe(1);
    expect(sizeOf(cache)).toBe(0);
  }));

test("processes that fill one folder at once leave one whole copy", () =>
  withCache({ "/m": LARGE_OLD }, async (site, load, cache) => {
    const others = [1, 2].map(() => loadInProcess(`${site.url}/m`, cache));
    expect(await Promise.all([...others, load(), load()])).toEqual([-1, -1, -1, -1]);
    expect(pathsIn(cache)).toHaveLength(4);
    site.disconnect();
    expect(await load()).toBe(-1);
  }));

test("a store that was written by hand in the format v1 opens", () =>
  withCache({ "/m": OLD }, async (site, load, cache) => {
    const url = `${site.url}/m`;
    const folder = join(cache, "v1", digestOf(url));
    mkdirSync(folder, { recursive: true });
    const blocks = [OLD.subarray(0, 1000), OLD.subarray(1000)];
    for (const block of blocks) writeFileSync(join(folder, digestOf(block)), block);
    const entry = { blocks: blocks.map(digestOf), size: 1024, length: 1024, validator: digestOf(`"${digestOf(OLD)}"`) };
    const json = JSON.stringify({ [digestOf(url)]: entry });
    writeFileSync(join(folder, "index"), `${digestOf(json)}\n${json}`);
    expect(await site.watch(load)).toMatchObject({ result: -1, sent: 0 });
    site.disconnect();
    expect(await load()).toBe(-1);
  }));

test("a runtime stores a model that it has compiled before, and does not download again what the store refused", () =>
  withCache({ "/m": OLD }, async (site, load, cache) => {
    site.headers = () => ({ ETag: '"1"', "Cache-Control": "max-age=999" });
    const runtime = createRuntime(WASM);
    await runtime.load(`${site.url}/m`);
    await runtime.load(`${site.url}/m`, { cache });
    expect(await site.watch(load)).toMatchObject({ result: -1, sent: 0 });

    site.headers = () => ({ ETag: '"1"' });
    const unstored = () => runtime.load(`${site.url}/m`, { cache: join(pathsIn(cache)[0], "folder") });
    expect([await site.watch(unstored), await site.watch(unstored)]).toMatchObject([{ sent: OLD.length }, { sent: 0 }]);
  }));

test("the option is checked, and is ignored for what is not downloaded", async () => {
  expect(await failure("invalid-option", () => loadModel("m", { cache: true }))).toContain("path of a folder");
  for (const cache of ["", 1, {}]) await failure("invalid-option", () => loadModel(OLD, { cache }));
  const cache = mkdtempSync(join(root, "cache-"));
  writeFileSync(join(root, "m"), OLD);
  for (const source of [OLD, join(root, "m"), `data:;base64,${OLD.toString("base64")}`])
    expect(await withModel(source, { ...WASM, cache }, firstOf)).toBe(-1);
  expect(readdirSync(cache)).toEqual([]);
});

describe("with external data", () => {
  const { model, data } = externalAffine("data");
  const otherData = externalAffine("data", [4, 5]).data;
  /** The same graph, followed by the field `doc_string`. */
  const otherModel = Buffer.concat([model, Buffer.from("\x32\x02v2")]);
  const X = Float32Array.of(1, 1);
  const run = async (loaded) => (await loaded.run(X)).y.data.join();
  const FILES = { "/m": status(302, { Location: "/v1/m.onnx" }), "/v1/m.onnx": model, "/v1/data": data };
  const USES = {
    loadModel: (url, cache) => withModel(url, { ...WASM, cache }, run),
    "loadModel in a worker": (url, cache) => withModel(url, { ...WASM, cache, worker: true }, run),
    inspectModel: (url, cache) => inspectModel(url, { cache }),
    diagnose: async (url, cache) => (await diagnose(url, X, { ...WASM, cache })).backends.map(({ error }) => error),
    exportTosa: (url, cache) => exportTosa(url, { cache }),
    createRuntime: async (url, cache) => run(await createRuntime({ ...WASM, cache }).load(url)),
  };

  test.each(Object.entries(USES))("%s stores both files, and finds them offline", (_name, use) =>
    withCache({ ...FILES }, async (site, _load, cache) => {
      const url = `${site.url}/m`;
      const result = await use(url, false);
      expect(await site.watch(() => use(url, cache))).toMatchObject({ result, sent: model.length + data.length });
      expect(await site.watch(() => use(url, cache))).toMatchObject({ result, sent: 0 });
      site.disconnect();
      expect([await use(url, cache), await USES.loadModel(url, cache)]).toEqual([result, "12,23"]);
    }),
  );

  test("a new model is never given the old data", () =>
    withCache({ ...FILES }, async (site, _load, cache) => {
      const load = () => USES.loadModel(`${site.url}/m`, cache);
      await load();
      Object.assign(site.files, { "/v1/m.onnx": otherModel, "/v1/data": otherData });
      site.fault = ({ url }) => url.endsWith("data") && status(503, { "Retry-After": "100" });
      await failure("fetch-failed", load);
      site.disconnect();
      expect(await load()).toBe("12,23");
      site.fault = () => undefined;
      expect(await load()).toBe("14,25");
    }));

  test("nor is the old model given new data, when the stored data is lost", () =>
    withCache({ ...FILES, "/data": otherData }, async (site, _load, cache) => {
      const load = () => USES.loadModel(`${site.url}/m`, cache);
      await load();
      rmSync(pathsIn(cache).find((path) => path.endsWith(digestOf(data))));
      site.fault = ({ url }) => url === "/m" && status(503);
      expect(await failure("fetch-failed", load)).toContain("it has changed");
    }));

  test("data at a URL of its own is stored for a model in memory", () =>
    withCache({ "/a": data, "/b": otherData }, async (site, _load, cache) => {
      const load = (path) => withModel(model, { ...WASM, cache, externalData: { data: site.url + path } }, run);
      await Promise.all([load("/a"), load("/b")]);
      site.disconnect();
      expect([await load("/a"), await load("/b")]).toEqual(["12,23", "14,25"]);
    }));

  test("a runtime shares one download, compiles once, and notices a change after it was offline", () =>
    withCache({ ...FILES }, async (site, _load, cache) => {
      const runtime = createRuntime({ ...WASM, cache });
      const load = async () => run(await runtime.load(`${site.url}/m`));
      const first = await site.watch(() => Promise.all([load(), load(), load()]));
      expect(first).toMatchObject({ result: ["12,23", "12,23", "12,23"], sent: model.length + data.length });
      expect(await site.watch(load)).toMatchObject({ result: "12,23", sent: 0 });
      site.disconnect();
      expect([await load(), runtime.metrics().misses]).toEqual(["12,23", 1]);
      site.fault = () => undefined;
      site.files["/v1/data"] = otherData;
      expect(await site.watch(load)).toMatchObject({ result: "14,25", sent: otherData.length });
      site.disconnect();
      expect(await USES.loadModel(`${site.url}/m`, cache)).toBe("14,25");
    }));
});
