// ONNX models that keep their weights in other files: where those are found, and where they are never looked for.
import { afterAll, describe, expect, test } from "@jest/globals";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { createRuntime, diagnose, inspectModel, loadModel } from "tensorlane";
import { failure, statisticsOf, withModel } from "../support/expectations.js";
import { file, inTurn, status, TAG, withServer } from "../support/faulty-server.js";
import { affineGraph, externalAffine, node, withExternalData, writeOnnx } from "../support/onnx.js";
import { NEGATE } from "../support/tflite.js";

const WASM = { backend: "wasm", threads: 1 };
const NAME = "model.onnx_data";
const { model: MODEL, data: DATA } = externalAffine();
const OTHER_DATA = externalAffine(NAME, [4, 5]).data;
const [ANSWER, OTHER_ANSWER] = ["12,23", "14,25"];

const root = mkdtempSync(join(tmpdir(), "tensorlane-external-"));
afterAll(() => rmSync(root, { recursive: true }));

/** Makes a new folder with these files, where a string is the target of a link. Gives a function for the paths in it. */
function folderWith(files) {
  const folder = mkdtempSync(join(root, "folder-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    if (typeof content === "string") symlinkSync(content, join(folder, name));
    else writeFileSync(join(folder, name), content);
  }
  return (name = "model.onnx") => join(folder, name);
}

/** Answers by path, with a file's bytes or with a handler. */
const site = (routes) => (request, response, number) => {
  const found = routes[request.url.split("?")[0]] ?? status(404);
  (typeof found === "function" ? found : file(found))(request, response, number);
};
const redirect = (Location) => status(302, { Location });
const pathsOf = (requests) => requests.map(({ url }) => url);

const runOnce = async (model) => (await model.run(Float32Array.of(1, 1))).y.data.join();
const answerOf = (source, options) => withModel(source, { ...WASM, ...options }, runOnce);

describe.each([false, true])("with worker: %s", (worker) => {
  test("several files are found beside a path, a file URL and a URL", async () => {
    const { graph, files } = withExternalData(affineGraph(), ({ name }) => `./weights/${name} #1?.bin`);
    const path = folderWith({ "model.onnx": writeOnnx(graph), ...files });
    for (const source of [path(), pathToFileURL(path())]) expect(await answerOf(source, { worker })).toBe(ANSWER);
    const [scale, bias] = Object.values(files);
    const routes = { "/m/weights/scale%20%231%3F.bin": scale, "/m/weights/bias%20%231%3F.bin": bias };
    await withServer(site({ "/m/model.onnx": writeOnnx(graph), ...routes }), async (url) => {
      for (const source of [`${url}/m/model.onnx#top`, await fetch(`${url}/m/model.onnx`)])
        expect(await answerOf(source, { worker })).toBe(ANSWER);
    });
  });

  test("the option takes every kind of source, and comes before the folder", async () => {
    const path = folderWith({ "model.onnx": MODEL, [NAME]: DATA, other: OTHER_DATA });
    const sources = [OTHER_DATA, OTHER_DATA.buffer, new Blob([OTHER_DATA]), new Response(OTHER_DATA), path("other")];
    for (const source of sources)
      expect(await answerOf(path(), { worker, externalData: { [NAME]: source } })).toBe(OTHER_ANSWER);
    expect(await answerOf(MODEL, { worker, externalData: { [`./${NAME}`]: DATA, unused: DATA } })).toBe(ANSWER);
  });

  test("a file of many chunks arrives whole, before a short one", async () => {
    const table = Float32Array.from({ length: 2 ** 20 + 3 }, (_, index) => index);
    const { graph, files } = withExternalData(
      {
        nodes: [node("Add", ["x", "table"], "sum"), node("Mul", ["sum", "two"], "y")],
        inputs: [{ name: "x", shape: [1] }],
        outputs: [{ name: "y" }],
        initializers: [
          { name: "table", data: table },
          { name: "two", data: Float32Array.of(2) },
        ],
      },
      ({ name }) => name,
    );
    const path = folderWith({ "model.onnx": writeOnnx(graph), ...files });
    const { y } = await withModel(path(), { worker }, (model) => model.run(Float32Array.of(1)));
    expect([y.data.length, y.data.findIndex((value, index) => value !== 2 * index + 2)]).toEqual([table.length, -1]);
  });

  test("unsupported operators are refused before the data is asked for", async () => {
    const { graph } = withExternalData({ ...affineGraph(), nodes: [node("custom.Thing", "x", "y")] });
    await withServer(site({ "/model.onnx": writeOnnx(graph) }), async (url, requests) => {
      await failure("unsupported-operator", () => loadModel(`${url}/model.onnx`, { worker }));
      expect(pathsOf(requests)).toEqual(["/model.onnx"]);
    });
  });
});

describe("a download", () => {
  test("has the caller's fetch and the model's query, is retried, and goes on with the progress", async () => {
    const flaky = inTurn(undefined, status(503), file(DATA));
    await withServer(site({ "/model.onnx": MODEL, [`/${NAME}`]: flaky }), async (url, requests) => {
      const progress = [];
      const options = {
        fetch: (location, init) => fetch(location, { ...init, headers: { Authorization: "key" } }),
        onProgress: (step) => progress.push(step),
      };
      expect(await answerOf(`${url}/model.onnx?v=2`, options)).toBe(ANSWER);
      expect(pathsOf(requests)).toEqual(["/model.onnx?v=2", `/${NAME}?v=2`, `/${NAME}?v=2`]);
      expect(requests.map(({ headers }) => headers.authorization)).toEqual(["key", "key", "key"]);
      expect(progress).toEqual([MODEL.length, MODEL.length + DATA.length].map((total) => ({ loaded: total, total })));
    });
  });

  test("stops at an abort, and frees what has arrived", async () => {
    const controller = new AbortController();
    const onProgress = ({ loaded }) => loaded > MODEL.length && controller.abort("enough");
    const stalling = file(new Uint8Array(2 ** 22), {}, { most: 8, stalls: true });
    await withModel(NEGATE, WASM, async (probe) => {
      const before = statisticsOf(probe).heap;
      await withServer(site({ "/model.onnx": MODEL, [`/${NAME}`]: stalling }), (url) =>
        expect(loadModel(`${url}/model.onnx`, { signal: controller.signal, onProgress })).rejects.toBe("enough"),
      );
      // The load rejects at once, and cleans up within the same task.
      await new Promise(setImmediate);
      expect(statisticsOf(probe).heap - before).toBeLessThan(2 ** 16);
    });
  });

  test("follows the model to another folder of its origin, and comes back if the file is not there", async () => {
    const routes = { "/model.onnx": redirect("/v2/model.onnx"), "/v2/model.onnx": MODEL, [`/${NAME}`]: OTHER_DATA };
    await withServer(site(routes), async (url) => {
      expect(await answerOf(`${url}/model.onnx`)).toBe(OTHER_ANSWER);
      routes[`/v2/${NAME}`] = DATA;
      expect(await answerOf(`${url}/model.onnx`)).toBe(ANSWER);
    });
  });

  test("goes to another origin only as a last resort, and never with the caller's fetch", () =>
    withServer(site({ "/model.onnx": MODEL, [`/${NAME}`]: OTHER_DATA }), (store, seen) => {
      const routes = { "/model.onnx": redirect(`${store}/model.onnx`), [`/${NAME}`]: DATA };
      return withServer(site(routes), async (hub) => {
        expect(await answerOf(`${hub}/model.onnx?token=SECRET`)).toBe(ANSWER);
        delete routes[`/${NAME}`];
        await failure("fetch-failed", () => loadModel(`${hub}/model.onnx`, { fetch: (...all) => fetch(...all) }));
        expect(await answerOf(`${hub}/model.onnx?token=SECRET`)).toBe(OTHER_ANSWER);
        expect(pathsOf(seen)).toEqual([...Array(3).fill("/model.onnx"), `/${NAME}`]);
      });
    }));

  test("stays in a folder whose slashes are escaped, and on a host that has no path", () =>
    withServer(
      site({ "/o/a%2Fmodel.onnx": MODEL, [`/o/a%2F${NAME}`]: DATA, "/": MODEL, [`/${NAME}`]: OTHER_DATA }),
      async (url) => {
        expect([await answerOf(`${url}/o/a%2Fmodel.onnx`), await answerOf(url)]).toEqual([ANSWER, OTHER_ANSWER]);
      },
    ));

  test("that fails names the file, and no secret", async () => {
    const echo = (request, response) => response.writeHead(403).end(`Denied: ${request.url}`);
    await withServer(site({ "/model.onnx": MODEL, [`/${NAME}`]: echo }), async (url) => {
      const error = await loadModel(`${url}/model.onnx?token=SECRET`).catch((thrown) => thrown);
      expect(error).toMatchObject({
        code: "fetch-failed",
        message: expect.stringMatching(/onnx_data: .*403.*"externalData"/),
      });
      expect(inspect(error, { depth: 9 })).not.toContain("SECRET");
    });
  });
});

describe("a name cannot leave the folder", () => {
  const outside = folderWith({ secret: DATA })("secret");
  const NAMES = [
    ...["../secret", "a/../../secret", "./../secret", "..", ".", "", ".. /secret", "..;/secret", "a//b", "a/"],
    ...["..\\secret", "a\\b", "C:secret", "C:/secret", "\\\\host\\secret", "//host/secret", "data:,1234567812345678"],
    ...["%2e%2e/secret", "..%2Fsecret", "%252e%252e/secret", "secret\0.bin", ".\t./secret", ".\n./secret"],
    ...[outside, pathToFileURL(outside).href],
  ];

  test("on disk, or on a server", () => {
    const routes = {};
    return withServer(site(routes), async (url, requests) => {
      for (const name of [...NAMES, `${url}/secret`]) {
        const { model } = externalAffine(name);
        routes["/m/model.onnx"] = model;
        for (const source of [
          folderWith({ "m/model.onnx": model, secret: DATA })("m/model.onnx"),
          `${url}/m/model.onnx`,
        ])
          expect(await failure("invalid-model", () => loadModel(source))).toMatch(/within the model's folder/);
      }
      expect(new Set(pathsOf(requests))).toEqual(new Set(["/m/model.onnx"]));
    });
  });

  test("but the caller may give a file for it", async () => {
    expect(await answerOf(externalAffine("../a").model, { externalData: { "../a": DATA } })).toBe(ANSWER);
  });

  test.each([
    ["a link to a file", NAME, { [`m/${NAME}`]: outside }],
    ["a link to a folder", "sub/secret", { "m/sub": dirname(outside) }],
    ["a link to a folder whose name starts alike", NAME, { [`m/${NAME}`]: "../m2/data", "m2/data": DATA }],
    ["a folder", "sub", { "m/sub/data": DATA }],
  ])("through %s", async (_kind, name, files) => {
    const path = folderWith({ "m/model.onnx": externalAffine(name).model, ...files });
    expect(await failure("invalid-model", () => loadModel(path("m/model.onnx")))).toMatch(/within the model's folder/);
  });

  test("or be a pipe, which would never end", async () => {
    const path = folderWith({ "model.onnx": MODEL });
    execFileSync("mkfifo", [path(NAME)]);
    await failure("invalid-model", () => loadModel(path()));
  });

  test.each([
    ["within the folder", { "m/model.onnx": MODEL, [`m/${NAME}`]: "sub/data", "m/sub/data": DATA }],
    ["of the folder itself", { m: "real", "real/model.onnx": MODEL, [`real/${NAME}`]: DATA }],
    ["of the model alone", { "m/model.onnx": "../v2/a.onnx", "v2/a.onnx": MODEL, [`v2/${NAME}`]: DATA }],
    [
      "of Hugging Face's cache",
      { "m/model.onnx": "../blobs/1", [`m/${NAME}`]: "../blobs/2", "blobs/1": MODEL, "blobs/2": DATA },
    ],
  ])("and the links %s work", async (_kind, files) => {
    expect(await answerOf(folderWith(files)("m/model.onnx"))).toBe(ANSWER);
  });
});

describe("says what is wrong with", () => {
  const given = (data) => [MODEL, { externalData: { [NAME]: data } }];
  const many = (count) => ({
    ...affineGraph(),
    initializers: Array.from({ length: count }, (_, index) => ({ name: `w${index}`, data: new Int8Array(1) })),
  });
  const scattered = (count) => writeOnnx(withExternalData(many(count), ({ name }) => name).graph);
  const beside = folderWith({ "model.onnx": MODEL, [NAME]: DATA })();

  test.each([
    ["bytes", "invalid-option", [MODEL], /weights in "model.onnx_data". The option "externalData" must give/],
    ["a Blob", "invalid-option", [new Blob([scattered(10)])], /"w0", .* "w7" and 2 more files/],
    [
      "a misspelt name",
      "invalid-option",
      [beside, { externalData: { "model.data": DATA } }],
      /has "model.data" instead/,
    ],
    ["a wrong value", "invalid-option", given(7), /"externalData" must be/],
    ["a missing file", "fetch-failed", [folderWith({ "model.onnx": MODEL })()], /"model.onnx_data": no such file/],
    ["a short file", "invalid-model", given(DATA.subarray(0, 15)), /cut off, or belongs to another model/],
    ["an empty file", "invalid-model", given(new Blob([])), /cut off/],
    ["a page", "invalid-model", given(Buffer.from("<!DOCTYPE html><title>App</title>")), /onnx_data" is an HTML page/],
    ["a pointer", "invalid-model", given(Buffer.from("version https://git-lfs.github.com/spec/v1")), /Git LFS pointer/],
    ["too many files", "limit-exceeded", [scattered(4097)], /4096 files/],
    ["a long name", "limit-exceeded", [externalAffine("a".repeat(1025)).model], /1024 bytes/],
  ])("%s", async (_kind, code, args, message) => {
    expect(await failure(code, () => loadModel(...args))).toMatch(message);
  });
});

test("inspectModel and diagnose read the data, and inspectModel describes a model that lacks it", async () => {
  const path = folderWith({ "model.onnx": MODEL, [NAME]: DATA });
  expect(await inspectModel(path())).not.toHaveProperty("problem");
  expect(await inspectModel(MODEL)).toMatchObject({ inputs: [{ name: "x" }], problem: { code: "invalid-option" } });
  const { backends } = await diagnose(path(), Float32Array.of(1, 1), WASM);
  expect(backends).toMatchObject([{ differences: { y: 0 }, firstDeparture: null }]);
});

test("a model of fixed shapes frees its external data, and one of free sizes holds it once", async () => {
  const weight = { name: "w", shape: [512, 512], data: new Float32Array(512 * 512).fill(1) };
  const { graph, files } = withExternalData({
    nodes: [node("MatMul", ["x", "w"], "y")],
    inputs: [{ name: "x", shape: [-1, 512] }],
    outputs: [{ name: "y" }],
    initializers: [weight],
  });
  const copies = (shapes) =>
    withModel(NEGATE, WASM, (probe) => {
      const before = statisticsOf(probe).heap;
      return withModel(writeOnnx(graph), { ...WASM, shapes, externalData: files }, async (model) => {
        expect((await model.run(new Float32Array(512).fill(2))).y.data[511]).toBe(1024);
        return Math.round((statisticsOf(probe).heap - before) / weight.data.byteLength);
      });
    });
  expect([await copies({ x: [1, 512] }), await copies()]).toEqual([1, 2]);
});

test("a table that runs read where it lies outlives the files that are freed", async () => {
  const { graph, files } = withExternalData(
    {
      nodes: [node("Gather", ["table", "x"], "row"), node("MatMul", ["row", "w"], "y")],
      inputs: [{ name: "x", dtype: "int32", shape: [1] }],
      outputs: [{ name: "y" }],
      initializers: [
        { name: "table", shape: [64, 64], data: Float32Array.from({ length: 4096 }, (_, index) => index >> 6) },
        { name: "w", shape: [64, 64], data: new Float32Array(4096).fill(1) },
      ],
    },
    ({ name }) => name,
  );
  const zeros = { table: new Uint8Array(16384), w: new Uint8Array(16384) };
  await withModel(writeOnnx(graph), { ...WASM, externalData: files }, (model) =>
    // The second model takes whatever memory the first has freed.
    withModel(writeOnnx(graph), { ...WASM, externalData: zeros }, async () => {
      expect([...(await model.run(Int32Array.of(63))).y.data]).toEqual(Array(64).fill(63 * 64));
    }),
  );
});

describe.each([false, true])("a runtime with worker: %s", (worker) => {
  async function withRuntime(use) {
    const runtime = createRuntime({ ...WASM, worker });
    const answer = async (source, options) => {
      const model = await runtime.load(source, options);
      return runOnce(model).finally(() => model.dispose());
    };
    await use(answer, () => runtime.metrics()).finally(() => runtime.dispose());
  }

  test("tells equal files apart by their data, and counts it", () =>
    withRuntime(async (answer, metrics) => {
      const loads = [DATA, OTHER_DATA, DATA.slice()].map((data) => answer(MODEL, { externalData: { [NAME]: data } }));
      expect(await Promise.all(loads)).toEqual([ANSWER, OTHER_ANSWER, ANSWER]);
      expect(metrics()).toMatchObject({ hits: 1, misses: 2, entries: 2, bytes: 2 * (MODEL.length + DATA.length) });
      await failure("invalid-option", () => answer(MODEL));
    }));

  test("looks beside each link to one file, and sees the data change or be replaced", () =>
    withRuntime(async (answer) => {
      const path = folderWith({
        blob: MODEL,
        "a/m": "../blob",
        "b/m": "../blob",
        [`a/${NAME}`]: DATA,
        [`b/${NAME}`]: OTHER_DATA,
      });
      expect([await answer(path("a/m")), await answer(path("b/m"))]).toEqual([ANSWER, OTHER_ANSWER]);
      writeFileSync(path(`b/${NAME}`), Buffer.concat([DATA], 20));
      expect(await answer(path("b/m"))).toBe(ANSWER);
      expect(await answer(path("b/m"), { externalData: { [NAME]: OTHER_DATA } })).toBe(OTHER_ANSWER);
      expect(await answer(path("b/m"))).toBe(ANSWER);
    }));

  test("shares downloads, and asks again only for a file that is not fresh", () =>
    withRuntime((answer) => {
      const unlessKnown = (request, response) =>
        (request.headers["if-none-match"] ? status(304) : file(DATA, TAG))(request, response);
      const routes = { "/m": file(MODEL, { "Cache-Control": "max-age=3600" }), [`/${NAME}`]: unlessKnown };
      return withServer(site(routes), async (url, requests) => {
        expect(await Promise.all([answer(`${url}/m`), answer(`${url}/m`)])).toEqual([ANSWER, ANSWER]);
        expect(await answer(`${url}/m`)).toBe(ANSWER);
        const asked = requests.map(({ url, headers }) => `${url} ${"if-none-match" in headers}`);
        expect(asked).toEqual(["/m false", `/${NAME} false`, `/${NAME} true`]);
        routes[`/${NAME}`] = file(OTHER_DATA, { ETag: '"2"' });
        expect(await answer(`${url}/m`)).toBe(OTHER_ANSWER);
      });
    }));
});
