// An ONNX file as an ordinary model: its metadata, and the exporter, the vision helpers and the command on it.
import { describe, expect, test } from "@jest/globals";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { inspectModel, loadModel } from "tensorlane";
import { checkTosa, exportTosa } from "tensorlane/tosa";
import { classify } from "tensorlane/vision";
import { workspace } from "../support/cli.js";
import { failure, withModel } from "../support/expectations.js";
import { affineGraph, colourClassifier, externalAffine, node, ONNX_NEGATE, writeOnnx } from "../support/onnx.js";

const AFFINE = writeOnnx(affineGraph());
const { model: EXTERNAL, data: DATA } = externalAffine();

describe("metadata", () => {
  const properties = {
    author: "Ada",
    license: "MIT",
    version: "2",
    task: "classify",
    stride: "1",
    names: "{0: 'cat', 1: \"dog's\"}",
  };

  test.each([false, true])("comes from the properties, with worker: %s", (worker) =>
    withModel(writeOnnx(affineGraph(), { description: "Pets", metadata: properties }), { worker }, (model) => {
      const { author, license, version, task } = properties;
      expect(model.metadata).toEqual({ description: "Pets", author, license, version, task, properties, files: {} });
      expect(model.inputs).toEqual([{ name: "x", dtype: "float32", shape: [-1, 2], axisNames: ["batch", null] }]);
      expect(model.outputs[0].labels).toEqual(["cat", "dog's"]);
    }),
  );

  test("is absent from a file that has none, and names that are not Ultralytics' are no labels", async () => {
    expect(await inspectModel(ONNX_NEGATE)).not.toHaveProperty("metadata");
    for (const metadata of [
      { names: "['a', 'b']" },
      { stride: 1, names: "{0: 'a', 2: 'b'}" },
      { stride: 1, names: "{0: 'a'" },
    ])
      expect((await inspectModel(writeOnnx(affineGraph(), { metadata }))).outputs[0]).not.toHaveProperty("labels");
  });
});

test("a file that is cut off anywhere is said to be", async () => {
  for (let length = 1; length < AFFINE.length; length++)
    expect(await failure("invalid-model", () => loadModel(AFFINE.subarray(0, length)))).toMatch(/cut off/);
});

describe("the TOSA exporter", () => {
  test("writes the same file for external data as for the weights within", async () => {
    const shapes = { x: [3, 2] };
    const exported = await exportTosa(EXTERNAL, { shapes, externalData: { "model.onnx_data": DATA } });
    expect(Buffer.from(exported).equals(await exportTosa(AFFINE, { shapes }))).toBe(true);
    expect(await failure("invalid-option", () => exportTosa(EXTERNAL))).toMatch(/"model.onnx_data"/);
  });

  test("lists the obstacles after one whose result has no known type, and invents none", async () => {
    const file = writeOnnx({
      nodes: [
        node("custom.First", "x", "a"),
        node("MatMul", ["a", "x"], "b"),
        node("Shape", "b", "sizes"),
        node("custom.Second", "b", "c"),
        node("Reshape", ["x", "wanted"], "d"),
      ],
      inputs: [
        { name: "x", shape: [2, 2] },
        { name: "wanted", dtype: "int64", shape: [1] },
      ],
      outputs: [{ name: "sizes", dtype: "int64" }, { name: "c", dtype: "bool" }, { name: "d" }],
    });
    const operators = (await checkTosa(file)).map(({ operator }) => operator);
    expect(operators).toEqual(['custom.First "a"', 'custom.Second "c"', 'Reshape "d"']);
  });
});

test.each([
  ["float32", [1, 3, 8, 8]],
  ["float16", ["batch", 3, "height", "width"]],
  ["float32", ["batch_size", "num_channels", "height", "width"]],
])("classify reads %s%j with its channels first", (dtype, shape) =>
  withModel(colourClassifier(shape, dtype), {}, async (model) => {
    const image = { data: Uint8Array.of(0, 255, 128, 255, 0, 255, 128, 255), width: 2, height: 1 };
    expect(await classify(model, image, { range: [0, 255] })).toEqual([
      { index: 1, label: "green", score: 255 },
      { index: 2, label: "blue", score: 128 },
      { index: 0, label: "red", score: 0 },
    ]);
  }),
);

describe("the command", () => {
  const { folder, write, cli, json, refusal } = workspace();
  const axes = ["batch", "tokens"];
  write({
    "model.onnx": EXTERNAL,
    "model.onnx_data": DATA,
    "negate.onnx": ONNX_NEGATE,
    "colours.onnx": colourClassifier(["batch", 3, 8, 8]),
    "mask.onnx": writeOnnx({
      nodes: [node("Neg", "ids", "negated"), node("Where", ["mask", "ids", "negated"], "y")],
      inputs: [
        { name: "mask", dtype: "bool", shape: axes },
        { name: "ids", dtype: "int64", shape: axes },
      ],
      outputs: [{ name: "y", dtype: "int64", shape: axes }],
    }),
    "x.json": "[1, 1]",
    "ids.json": '[[1, 2, "9007199254740993"]]',
    "mask.json": "[[true, false, true]]",
    "photo.jpg": readFileSync(new URL("../../examples/cutout/astronaut.jpg", import.meta.url)),
  });

  test("finds external data", async () => {
    expect((await json("run model.onnx x.json")).outputs.y.data).toEqual([12, 23]);
    expect((await json("diagnose model.onnx")).backends).toMatchObject([{ firstDeparture: null }]);
    await json("export model.onnx model.tosa --shape 3,2");
    expect(readFileSync(join(folder, "model.tosa")).equals(await exportTosa(AFFINE, { shapes: { x: [3, 2] } }))).toBe(
      true,
    );
    expect(await refusal(4, "run model.onnx_data")).toMatch(/Load the .onnx file/);
  });

  test("takes int64 and bool, and generates an input at the named sizes of another", async () => {
    const { y } = (await json("run mask.onnx mask.json ids.json")).outputs;
    expect(y.data.map(String)).toEqual(["1", "-2", "9007199254740993"]);
    const { inputs } = await json("bench mask.onnx ids=ids.json --runs 1 --warmup 0");
    expect(inputs.map(({ name, shape }) => `${name} ${shape}`)).toEqual(["mask 1,3", "ids 1,3"]);
  });

  test("classifies a photo, and describes the axes and the properties", async () => {
    expect((await json("run colours.onnx photo.jpg --range 0,1")).outputs.y.top[0][0].label).toBe("red");
    expect((await cli("inspect colours.onnx")).stdout).toMatch(/stride +1\n[^]*axes batch, _, _, _/);
  });

  test("replaces a shape", async () => {
    expect((await json("run negate.onnx x.json --resize x=-1")).outputs.y.data).toEqual([-1, -1]);
    expect((await json("inspect negate.onnx --resize x=3,5")).outputs[0].shape).toEqual([3, 5]);
    expect(await refusal(2, "run negate.onnx --resize 3,5")).toMatch(/--resize must be a name and sizes/);
    expect(await refusal(2, "diagnose negate.onnx --resize z=3")).toMatch(/no input "z"/);
  });
});
