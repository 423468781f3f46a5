// tensorlane/onnxruntime beside onnxruntime-web: the same program must see the same on both.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, describe, expect, test } from "@jest/globals";
import { TensorlaneError } from "tensorlane";
import * as ours from "tensorlane/onnxruntime";
import { affineGraph, elementwiseGraph, node, withExternalData, writeOnnx } from "../support/onnx.js";
import { PROGRAMS, REFUSED, seenBy } from "../support/onnxruntime-programs.js";
import { execute, repository } from "../package/consumer.js";

const { InferenceSession, Tensor, env } = ours;
const AFFINE = writeOnnx(affineGraph());
const feeds = () => ({ x: new Tensor("float32", [1, 2], [1, 2]) });

const folder = mkdtempSync(join(tmpdir(), "tensorlane-onnxruntime-"));
afterAll(() => rmSync(folder, { recursive: true }));

const runNode = (code, ...flags) => JSON.parse(execute(repository, process.execPath, ...flags, "-e", code));

describe("as on onnxruntime-web", () => {
  // onnxruntime-web runs in a process of its own, since it tests its arguments with `instanceof`, which Jest's realms defeat.
  const expected = runNode(
    `import * as ort from "onnxruntime-web";
     import { PROGRAMS, REFUSED, seenBy } from "./tests/support/onnxruntime-programs.js";
     ort.env.wasm.numThreads = 1;
     ort.env.logLevel = "fatal";
     const seen = {};
     for (const [name, program] of Object.entries({ ...PROGRAMS, ...REFUSED })) seen[name] = await seenBy(program, ort);
     console.log(JSON.stringify(seen));`,
    "--input-type=module",
  );

  test.each(Object.keys(PROGRAMS))("%s", async (name) => {
    expect(expected[name]).not.toHaveProperty("error");
    expect(await seenBy(PROGRAMS[name], ours)).toEqual(expected[name]);
  });

  test.each(Object.keys(REFUSED))("%s is refused", async (name) => {
    expect(expected[name]).toHaveProperty("error");
    expect(await seenBy(REFUSED[name], ours)).toEqual({ error: expect.stringMatching(REFUSED[name].message) });
  });

  test("it has every export", () => {
    const names = runNode(`import("onnxruntime-web").then((ort) => console.log(JSON.stringify(Object.keys(ort))))`);
    expect(Object.keys(ours)).toEqual(expect.arrayContaining(names));
  });
});

describe("it can be imported", () => {
  test("as a default, and under the subpaths of onnxruntime-web", async () => {
    const { default: whole, ...named } = ours;
    expect({ ...whole }).toEqual(named);
    expect((await import("tensorlane/onnxruntime/webgpu")).Tensor).toBe(Tensor);
  });

  test.each([[[]], [["--no-experimental-require-module"]]])("by require(), with the flags %j", (flags) => {
    const code = `
      const ort = require("tensorlane/onnxruntime");
      ort.InferenceSession.create(Buffer.from(${JSON.stringify([...AFFINE])}))
        .then((session) => session.run({ x: new ort.Tensor("float32", [1, 2], [1, 2]) }))
        .then(({ y }) => console.log(JSON.stringify([...y.data])));`;
    expect(runNode(code, ...flags)).toEqual([12, 26]);
  });
});

describe("a session", () => {
  afterEach(() => Object.keys(env.wasm).forEach((key) => delete env.wasm[key]));
  const answerOf = async (...args) => [...(await (await InferenceSession.create(...args)).run(feeds())).y.data];

  test.each([[["webgpu"]], [["cuda", "cpu"]], [[{ name: "webnn", deviceType: "npu" }]], [["unheard-of"]], [[]]])(
    "takes the execution providers %j",
    async (executionProviders) => {
      expect(await answerOf(AFFINE, { executionProviders })).toEqual([12, 26]);
    },
  );

  test("gives outputs on the CPU, wherever they were preferred", async () => {
    expect(await answerOf(AFFINE, { preferredOutputLocation: "gpu-buffer", enableGraphCapture: true })).toEqual([
      12, 26,
    ]);
  });

  test.each([
    { wasmPaths: "/missing/" },
    { wasmPaths: { wasm: "/missing.wasm", mjs: "/missing.mjs" } },
    { wasmBinary: new Uint8Array(8), simd: false, initTimeout: 1 },
    ...[0, -1, 1.5, 2, "4"].map((numThreads) => ({ numThreads })),
    { proxy: true },
  ])("works with env.wasm set to %j", async (flags) => {
    Object.assign(env.wasm, flags);
    expect(await answerOf(AFFINE)).toEqual([12, 26]);
  });

  test("finds external data beside a path, as onnxruntime-node does", async () => {
    const { graph, files } = withExternalData(affineGraph());
    for (const [name, bytes] of Object.entries({ ...files, "model.onnx": writeOnnx(graph) }))
      writeFileSync(join(folder, name), bytes);
    expect(await answerOf(join(folder, "model.onnx"))).toEqual([12, 26]);
    const externalData = [{ path: "model.onnx_data", data: join(folder, "model.onnx_data") }];
    expect(await answerOf(writeOnnx(graph), { externalData })).toEqual([12, 26]);
  });

  // onnxruntime-web gives such a tensor back without having written to it.
  test.each([
    ["float32", Float32Array.of(1, 2), new Float32Array(3).subarray(1)],
    ["string", ["a", "b"], ["", ""]],
  ])("fills a %s output that the program has allocated, as onnxruntime-node does", async (dtype, data, room) => {
    const session = await InferenceSession.create(
      writeOnnx(elementwiseGraph("Identity", ["x"], { dtype, shape: [2] })),
    );
    const y = new Tensor(dtype, room);
    expect((await session.run({ x: new Tensor(dtype, data) }, { y })).y).toBe(y);
    expect(room).toEqual(data);
  });

  // onnxruntime-web gives 2 ** 32 - 1.
  test("gives a free size without a name as an empty string, as onnxruntime-node does", async () => {
    const session = await InferenceSession.create(writeOnnx(elementwiseGraph("Neg", ["x"], { shape: [-1, 2] })));
    expect(session.inputMetadata[0].shape).toEqual(["", 2]);
  });

  // onnxruntime-web has no such outputs.
  test.each(["int4", "uint4"])("packs an output of %s as its inputs are packed", async (dtype) => {
    const session = await InferenceSession.create(
      writeOnnx(elementwiseGraph("Identity", ["x"], { dtype, shape: [3] })),
    );
    const { y } = await session.run({ x: new Tensor(dtype, Uint8Array.of(0x8f, 0x07), [3]) });
    expect([y.type, y.dims, y.data]).toEqual([dtype, [3], Uint8Array.of(0x8f, 0x07)]);
  });

  test("takes the tensors of another copy of onnxruntime, and counts them as its own", async () => {
    const other = createRequire(import.meta.url)("onnxruntime-common");
    const [x, y] = [new other.Tensor("float32", [1, 2], [1, 2]), new other.Tensor("float32", [0, 0], [1, 2])];
    await (await InferenceSession.create(AFFINE)).run({ x }, { y });
    expect([...y.data]).toEqual([12, 26]);
    class Special extends Tensor {}
    expect(other.Tensor).not.toBe(Tensor);
    expect([x, { dims: [1] }, null].map((each) => each instanceof Tensor)).toEqual([true, false, false]);
    expect([x instanceof Special, new Special([true]) instanceof Special]).toEqual([false, true]);
  });

  test("takes any number of runs at once, each with the inputs that it was given", async () => {
    const session = await InferenceSession.create(AFFINE);
    const { x } = feeds();
    const runs = Array.from({ length: 2000 }, (_, index) => session.run({ x: ((x.data[0] = index), x) }));
    const released = session.release();
    expect((await Promise.all(runs)).map(({ y }) => y.data[0])).toEqual(runs.map((_, index) => 2 * index + 10));
    await released;
  });

  test.each([
    ["unsupported-operator", /Unheard/, { ...affineGraph(), nodes: [node("example.Unheard", "x", "y")] }],
    [
      "unsupported-operator",
      /bfloat16.*loadModel/,
      elementwiseGraph("Identity", ["x"], { dtype: "bfloat16", shape: [1] }),
    ],
  ])("fails with the code %s and %s", async (code, message, graph) => {
    const error = await InferenceSession.create(writeOnnx(graph)).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(TensorlaneError);
    expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
  });
});

test("install() stands in for onnxruntime-node, and hides its global only while a program takes that", () => {
  const code = `
    const before = Symbol.for("onnxruntime") in globalThis;
    const { install, Tensor } = require("tensorlane/onnxruntime");
    const published = () => globalThis[Symbol.for("onnxruntime")]?.Tensor === Tensor;
    const seen = [before, published()];
    install();
    install();
    seen.push(published(), require("onnxruntime-node").Tensor === Tensor, published(), typeof require("node:path").join);
    setImmediate(() => console.log(JSON.stringify([...seen, published()])));`;
  expect(runNode(code)).toEqual([false, false, true, true, false, "function", true]);
});
