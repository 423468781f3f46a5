// ONNX models of over 2 GiB: those that fit in wasm's memory load, and the others are refused before any weight is read.
import { afterAll, describe, expect, test } from "@jest/globals";
import {
  closeSync,
  createReadStream,
  ftruncateSync,
  mkdtempSync,
  openSync,
  rmSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createRuntime, diagnose, inspectModel, loadModel } from "tensorlane";
import { InferenceSession } from "tensorlane/onnxruntime";
import { list } from "../support/arrays.js";
import { expectLoadsAndNegates, failure } from "../support/expectations.js";
import { file, withServer } from "../support/faulty-server.js";
import { inNewProcess } from "../support/memory/child.js";
import { node, writeOnnx } from "../support/onnx.js";

const [ROWS, COLUMNS] = [4096, 8192];
const LAYER_BYTES = 4 * ROWS * COLUMNS;

/** The sum of the products of `x` with some matrices of 128 MiB, of which each file has `perFile`. */
function wideModel(layers, perFile) {
  const initializers = list(layers, (i) => ({
    name: `w${i}`,
    shape: [ROWS, COLUMNS],
    external: { location: `part${Math.floor(i / perFile)}`, offset: (i % perFile) * LAYER_BYTES, length: LAYER_BYTES },
  }));
  const products = list(layers, (i) => `p${i}`);
  const bytes = writeOnnx({
    nodes: [...products.map((name, i) => node("MatMul", ["x", `w${i}`], name)), node("Sum", products, "y")],
    inputs: [{ name: "x", shape: ["batch", ROWS] }],
    outputs: [{ name: "y", shape: ["batch", COLUMNS] }],
    initializers,
  });
  return { bytes, places: initializers.map(({ external }) => external) };
}

describe("a model of 2.5 GiB", () => {
  const LAYERS = 20;
  const root = mkdtempSync(join(tmpdir(), "tensorlane-large-"));
  afterAll(() => rmSync(root, { recursive: true }));

  /** The files are sparse. Matrix i has a 1 at the start of its first row, and i + 1 at i from the end of its last. */
  function folderWith(perFile) {
    const { bytes, places } = wideModel(LAYERS, perFile);
    const folder = mkdtempSync(join(root, "model-"));
    writeFileSync(join(folder, "model.onnx"), bytes);
    places.forEach(({ location, offset }, i) => {
      const descriptor = openSync(join(folder, location), offset === 0 ? "w" : "r+");
      ftruncateSync(descriptor, offset + LAYER_BYTES);
      writeSync(descriptor, Float32Array.of(1), 0, 4, offset);
      writeSync(descriptor, Float32Array.of(i + 1), 0, 4, offset + LAYER_BYTES - 4 * (i + 1));
      closeSync(descriptor);
    });
    return folder;
  }

  async function expectHeldOnce(...args) {
    const { result, idle, peak } = await inNewProcess("multiplyOnes", ...args);
    expect(result).toEqual({ 0: LAYERS, ...Object.fromEntries(list(LAYERS, (i) => [COLUMNS - 1 - i, i + 1])) });
    expect((peak - idle) / (LAYERS * LAYER_BYTES)).toBeLessThan(1.15);
  }

  test("loads from three files, and holds each once", () =>
    expectHeldOnce(join(folderWith(7), "model.onnx"), { threads: 2 }));

  test("loads from one file whose server does not give its length, in a worker", () => {
    const folder = folderWith(LAYERS);
    return withServer(
      ({ url }, response) => createReadStream(join(folder, url), { highWaterMark: 2 ** 20 }).pipe(response),
      (url) => expectHeldOnce(`${url}/model.onnx`, { worker: true }),
    );
  });

  test("loads through tensorlane/onnxruntime", () => {
    const folder = folderWith(10);
    const externalData = ["part0", "part1"].map((path) => ({ path, data: join(folder, path) }));
    return expectHeldOnce(join(folder, "model.onnx"), { externalData }, true);
  });
});

describe("a model that does not fit", () => {
  const MESSAGE = /needs 5280 MiB for its external data, and WebAssembly's memory has room for 40\d\d MiB/;
  const externalData = (url) => list(4, (i) => ({ path: `part${i}`, data: `${url}/elsewhere${i}` }));

  test.each([
    ["loadModel", (url) => loadModel(url)],
    ["a worker", (url) => loadModel(url, { worker: true })],
    ["createRuntime", (url) => createRuntime().load(url)],
    ["diagnose", (url) => diagnose(url)],
    ["tensorlane/onnxruntime", (url) => InferenceSession.create(url, { externalData: externalData(url) })],
  ])("is refused by %s before its weights are requested", (_name, load) =>
    withServer(file(wideModel(40, 10).bytes), async (url, requests) => {
      expect(await failure("out-of-memory", () => load(`${url}/model.onnx`))).toMatch(MESSAGE);
      expect(requests.map((request) => request.url)).toEqual(["/model.onnx"]);
      await expectLoadsAndNegates();
    }),
  );

  test("is described by inspectModel, with that problem", async () => {
    const { inputs, problem } = await inspectModel(wideModel(40, 10).bytes);
    expect([inputs.length, problem]).toEqual([1, { code: "out-of-memory", message: expect.stringMatching(MESSAGE) }]);
  });

  test("on a small device is refused as early, and leaves the memory to others", () =>
    withServer(file(wideModel(3, 1).bytes), async (url, requests) => {
      const { result } = await inNewProcess("loadOnSmallDevice", `${url}/model.onnx`);
      expect(result).toEqual({ code: "out-of-memory", message: expect.stringMatching(/396 MiB .* 2\d\d MiB/) });
      expect(requests).toHaveLength(1);
    }));
});
