import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "@jest/globals";
import { createRuntime, loadModel } from "tensorlane";
import { expectLoadsAndNegates, failure } from "../support/expectations.js";
import { encode, tensorFields } from "../support/onnx.js";
import { startServer } from "../support/server.js";
import { elementwise, NEGATE, Op, writeModel } from "../support/tflite.js";

const PAGE = "<!DOCTYPE html>\r\n<html><body>Sign in</body></html>";
const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 1234\n`;

const folder = mkdtempSync(join(tmpdir(), "tensorlane-"));
function saved(name, bytes) {
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

let server;
beforeAll(async () => {
  const routes = {
    "/model.tflite": NEGATE,
    "/page.html": PAGE,
    "/encoded": (_request, response) => response.writeHead(200, { "Content-Encoding": "gzip" }).end(gzipSync(NEGATE)),
    "/dropped": (_request, response) =>
      response.writeHead(200, { "Content-Length": 999 }).write("TF", () => response.destroy()),
    "/stalled": (_request, response) => response.writeHead(200).write("TF"),
  };
  server = await startServer({ routes });
});
afterAll(async () => {
  await server.close();
  rmSync(folder, { recursive: true });
});

test.each([
  ["a path", () => saved("a model #1.TFLITE", NEGATE)],
  ["a file URL", () => pathToFileURL(saved("100% é.bin", NEGATE))],
  ["a file URL as a string", () => pathToFileURL(saved("model", NEGATE)).href],
  ["a URL", () => `${server.url}/model.tflite`],
  ["a URL with a content encoding", () => new URL("/encoded", server.url)],
  ["a data URL", () => `data:;base64,${Buffer.from(NEGATE).toString("base64")}`],
  ["an ArrayBuffer", () => NEGATE.buffer],
  ["a view at an odd offset", () => new DataView(Uint8Array.of(7, ...NEGATE).buffer, 1)],
  ["a Blob", () => new Blob([NEGATE])],
  ["a Response", () => new Response(NEGATE)],
])("loads from %s", (_name, source) => expectLoadsAndNegates(source()));

test("takes a response whose body is no web stream", () => {
  const response = { ok: true, headers: new Headers(), body: {}, arrayBuffer: async () => NEGATE.slice().buffer };
  return expectLoadsAndNegates(`${server.url}/unused`, { fetch: async () => response });
});

test("fetches with the caller's function", async () => {
  const fetch = (url, init) => globalThis.fetch(url.replace("alias", "model.tflite"), init);
  await expectLoadsAndNegates(`${server.url}/alias`, { fetch });
});

describe("says what is wrong, and loads the next model, after", () => {
  afterEach(() => expectLoadsAndNegates());

  test.each([
    ["a missing file", () => join(folder, "absent.tflite"), /absent\.tflite: no such file/],
    ["a folder", () => folder, /directory/],
    ["a 404", () => `${server.url}/absent.tflite?token=secret`, /absent\.tflite: the server answered 404/],
    ["a Response of 403", () => new Response("No", { status: 403 }), /answered 403/],
    ["a dropped connection", () => `${server.url}/dropped`, /Cannot read .*dropped/],
  ])("%s", async (_name, source, message) => {
    expect(await failure("fetch-failed", () => loadModel(source()))).toMatch(message);
  });

  test.each([
    ["an HTML page", () => `${server.url}/page.html`, /page\.html is an HTML page/],
    ["HTML with a byte-order mark", () => Buffer.from(`\ufeff\n <HTML>`), /HTML page/],
    ["HTML in UTF-16", () => Buffer.from(`\ufeff${PAGE}`, "utf16le"), /HTML page/],
    ["a Git LFS pointer", () => saved("lfs.tflite", POINTER), /lfs\.tflite is a Git LFS pointer/],
    ["a pointer saved on Windows", () => Buffer.from(`\ufeff${POINTER.replaceAll("\n", "\r\n")}`), /Git LFS/],
    ["an empty file", () => saved("empty.tflite", ""), /is empty/],
    ["gzip", () => gzipSync(NEGATE), /compressed with gzip/],
    ["zlib", () => deflateSync(NEGATE), /compressed with zlib/],
    ["Brotli", () => saved("model.tflite.BR", brotliCompressSync(NEGATE)), /compressed with Brotli/],
    ["ZIP", () => Buffer.from("PK\x03\x04\x14\0\0\0\x08\0"), /ZIP archive/],
    // ir_version 8, then producer_name.
    ["the start of an ONNX file", () => Buffer.from("\x08\x08\x12\x07pytorch\x1a\x052.1.0"), /cut off or damaged/],
    ["an ORT file", () => Buffer.from("\x14\0\0\0ORTM\0\0\0\0"), /ORT format. Load the .onnx file/],
    [
      "an ONNX tensor",
      () => encode(tensorFields({ name: "x", shape: [1, 300], data: new Int8Array(300) })),
      /ONNX tensor/,
    ],
    ["ONNX weights", () => new File([Uint8Array.of(0x1f, 0x8b)], "m.onnx_data"), /m.onnx_data holds .* weights/],
    ["JSON", () => Buffer.from('{ "error": "denied" }'), /is JSON/],
    ["other bytes", () => new Uint8Array(100).fill(200), /not a TFLite model/],
    ["no source", () => undefined, /must be a URL.*not undefined/],
  ])("%s", async (_name, source, message) => {
    expect(await failure("invalid-model", () => loadModel(source()))).toMatch(message);
  });

  test("a file that is no model, in a worker", async () => {
    const runtime = createRuntime({ worker: true });
    const page = `${server.url}/page.html`;
    for (const load of [() => loadModel(page, { worker: true }), () => runtime.load(page)])
      expect(await failure("invalid-model", load)).toMatch(/page\.html is an HTML page/);
  });

  test("a file that is cut off anywhere", async () => {
    for (let length = 1; length < NEGATE.length - 16; length++) {
      expect(await failure("invalid-model", () => loadModel(NEGATE.subarray(0, length)))).toMatch(/cut off/);
    }
  });

  test("unsupported operators, which are all listed", async () => {
    const STABLEHLO_SORT = 199;
    const graph = elementwise(Op.NEG, ["x"]);
    for (const op of ["FlexErf", "Mine", STABLEHLO_SORT, "Mine", 999, "edgetpu-custom-op", "Red\x1b[31m\x9b"]) {
      graph.operators.push({ op, inputs: [0], outputs: [1] });
    }
    const message = await failure("unsupported-operator", () => loadModel(writeModel(graph)));
    for (const part of [/FlexErf.*SELECT_TF_OPS/, /"Mine" \(2 times\)/, /STABLEHLO_SORT/, /999/, /edgetpu.*Edge TPU/]) {
      expect(message).toMatch(part);
    }
    expect(message).toContain(String.raw`Red\u001b[31m\u009b`);
    expect(message).not.toContain("NEG");
  });

  test("shapes that clash", async () => {
    const graph = elementwise(Op.ADD, ["a", "b"]);
    graph.tensors[1].shape = [3];
    expect(await failure("invalid-model", () => loadModel(writeModel(graph)))).toBe(
      "#0 ADD: cannot broadcast [2,2] with [3]",
    );
  });

  test("a tensor over the limit", async () => {
    const model = writeModel(elementwise(Op.NEG, ["x"], { shape: [65536, 65536] }));
    expect(await failure("limit-exceeded", () => loadModel(model))).toMatch(/2 GiB/);
  });

  test.each([
    [{ backed: "wasm" }, /no option "backed".*"backend"/],
    [{ backend: "WASM" }, /"backend" must be one of "auto", .*not "WASM"/],
    [{ threads: 0 }, /"threads" must be .*not 0/],
    [{ threads: "2" }, /"threads" must be .*not "2"/],
    [{ webnn: {} }, /"webnn" must be/],
    [null, /must be an object/],
  ])("the options %j", async (options, message) => {
    expect(await failure("invalid-option", () => loadModel(NEGATE, options))).toMatch(message);
  });

  test("an abort", async () => {
    const reason = new Error("enough");
    await expect(loadModel(NEGATE, { signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
    const controller = new AbortController();
    const loading = loadModel(`${server.url}/stalled`, { signal: controller.signal });
    controller.abort(reason);
    await expect(loading).rejects.toBe(reason);
  });

  test("any damage to a single byte", async () => {
    const codes = new Set();
    for (let position = 0; position < NEGATE.length; position++) {
      for (const value of [1, 0x80, 0xff]) {
        try {
          await (await loadModel(NEGATE.with(position, value), { backend: "reference" })).dispose();
        } catch (error) {
          codes.add(error.code);
        }
      }
    }
    expect(codes).toContain("invalid-model");
    expect(["invalid-model", "unsupported-operator", "limit-exceeded"]).toEqual(expect.arrayContaining([...codes]));
  });
});
