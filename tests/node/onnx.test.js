// What the ONNX importer does apart from its operators, whose rows are in tests/onnx/families.
import { describe, expect, test } from "@jest/globals";
import { inspectModel, loadModel, TensorlaneError } from "tensorlane";
import { failure, statisticsOf, withModel } from "../support/expectations.js";
import { mutated } from "../support/mutation.js";
import { affineGraph, elementwiseGraph, encode, node, ONNX_NEGATE, tensorFields, writeOnnx } from "../support/onnx.js";
import { seeded } from "../support/random.js";

const WASM = { backend: "wasm" };
const vector = (name, size, dtype) => ({ name, shape: [size], dtype });
const scalar = (name, dtype) => ({ name, shape: [], dtype });
const valuesOf = (file, inputs) => withModel(file, WASM, async (model) => [...(await model.run(inputs)).y.data]);
const unary = (nodes, initializers) => ({ nodes, inputs: [vector("x", 2)], outputs: [vector("y", 2)], initializers });

/** A model whose output `y` is an initializer with these fields. `field` is that of the graph which holds it. */
function storing(fields, code, field = 5) {
  const output = { 1: "y", 2: { 1: { 1: code } } };
  return encode({ 1: 10, 7: { [field]: fields, 12: output }, 8: { 2: 21 } });
}

describe("refusals", () => {
  const inner = { nodes: [node("ai.onnx.preview.training.Adam", "x", "z")], outputs: ["z"] };
  const nodes = [
    node("ai.onnx.ml.Scaler", "x", "a"),
    node("ai.onnx.ml.Scaler", "a", "b"),
    node("If", "b", "c", { then_branch: inner, else_branch: inner }),
    node("local.Wrapper", "c", "d"),
    node("com.microsoft.Gelu", "d", "e", { invented: 1 }),
    node("Neg", "e", "y"),
  ];
  const functions = [
    { name: "Wrapper", domain: "local", inputs: "p", outputs: "q", nodes: [node("acme.Warp\x1b[2J", "p", "q")] },
    { name: "Unused", domain: "local", inputs: "p", outputs: "q", nodes: [node("acme.Idle", "p", "q")] },
  ];
  const file = writeOnnx(unary(nodes), { functions });

  test("all the operators that a run could reach are named at once, as inert text", async () => {
    expect((await failure("unsupported-operator", () => loadModel(file))).split("\n  ").slice(1)).toEqual([
      String.raw`"acme.Warp\u001b[2J": a custom operator`,
      "ai.onnx.ml.Scaler (2 times): classical machine learning is not supported",
      "ai.onnx.preview.training.Adam (2 times): training is not supported",
      `com.microsoft.Gelu: its attribute "invented" is not supported`,
    ]);
    const { operators, unsupported } = await inspectModel(file);
    expect(unsupported).toHaveLength(4);
    expect(operators).toContainEqual({ name: "Neg", count: 1, supported: true });
  });

  test.each([6, 30])("opset %i is refused, since its operators may mean something else", async (opset) => {
    const refused = () => loadModel(writeOnnx(elementwiseGraph("Neg", ["x"]), { opset }));
    expect(await failure("unsupported-operator", refused)).toContain(`its opset is ${opset}`);
  });

  test("so are types and values that the API has no form for", async () => {
    const float8 = writeOnnx(elementwiseGraph("Identity", ["x"], { shape: [2], dtype: 17 }));
    expect(await failure("unsupported-operator", () => loadModel(float8))).toMatch(/"x".*float8e4m3fn/);
    const sequence = encode({ 1: 10, 7: { 11: { 1: "x", 2: { 4: {} } } }, 8: { 2: 21 } });
    expect(await failure("unsupported-operator", () => loadModel(sequence))).toMatch(/"x".*sequence/);
  });
});

describe("stored tensors", () => {
  test.each([
    ["float_data", { 2: 1, 4: Float32Array.of(1.5, -2) }, [1.5, -2]],
    ["float_data that is not packed", { 2: 1, 4: [{ float: 1.5 }, { float: -2 }] }, [1.5, -2]],
    ["double_data", { 2: 11, 10: Float64Array.of(0.1, 3) }, [0.1, 3]],
    ["int8 in int32_data", { 2: 3, 5: [-128, 7] }, [-128, 7]],
    ["float16 in int32_data", { 2: 10, 5: [0x3c00, 0xc000] }, [0x3c00, 0xc000]],
    ["int4 in int32_data", { 2: 22, 5: [0x7f] }, [-1, 7]],
    ["int64_data", { 2: 7, 7: [-1, 2n ** 62n] }, [-1n, 2n ** 62n]],
    ["uint32 in uint64_data", { 2: 12, 11: [2 ** 32 - 1, 0] }, [2 ** 32 - 1, 0]],
    ["a bool that is not 0 or 1", { 2: 9, 9: Uint8Array.of(2, 0) }, [1, 0]],
    ["string_data", { 2: 8, 6: ["é", ""] }, ["é", ""]],
  ])("%s", async (_name, fields, expected) => {
    expect(await valuesOf(storing({ 1: [2], 8: "y", ...fields }, fields[2]), {})).toEqual(expected);
  });

  test.each([
    ["positions", { data: BigInt64Array.of(1n, 4n) }],
    ["coordinates", { data: BigInt64Array.of(0n, 1n, 1n, 1n), shape: [2, 2] }],
  ])("a sparse initializer with %s", async (_name, indices) => {
    const sparse = { 1: tensorFields({ name: "y", data: Float32Array.of(7, 8) }), 2: tensorFields(indices), 3: [2, 3] };
    expect(await valuesOf(storing(sparse, 1, 15), {})).toEqual([0, 7, 0, 0, 8, 0]);
  });

  test("too few bytes are an error that names the tensor", async () => {
    const file = storing({ 1: [3], 2: 1, 8: "y", 9: Float32Array.of(1, 2) }, 1);
    expect(await failure("invalid-model", () => loadModel(file))).toMatch(/"y".*8 bytes.*float32\[3\]/);
  });

  test("an input that has an initializer is a weight", () => {
    const graph = affineGraph();
    graph.inputs.unshift(vector("scale", 2));
    return withModel(writeOnnx(graph), WASM, async (model) => {
      expect(model.inputs.map(({ name }) => name)).toEqual(["x"]);
      expect([...(await model.run(Float32Array.of(1, 1))).y.data]).toEqual([12, 23]);
    });
  });

  test("an output with only a name is float32, or an error", async () => {
    const exposing = (operator) =>
      writeOnnx({ nodes: [node(operator, "x", "y")], inputs: [vector("x", 2)], outputs: ["y"] });
    expect(await valuesOf(exposing("Neg"), Float32Array.of(1, -2))).toEqual([-1, 2]);
    expect(await failure("invalid-model", () => loadModel(exposing("Shape")))).toMatch(/"y".*float32.*int64/);
  });

  test("a table is gathered from where it lies, at any alignment", async () => {
    const table = Float32Array.from({ length: 2 ** 20 }, (_value, index) => index);
    for (const description of ["a", "ab", "abc", "abcd"]) {
      const graph = {
        nodes: [node("Gather", ["table", "x"], "y")],
        inputs: [vector("x", "n", "int32")],
        outputs: [vector("y", "n")],
        initializers: [{ name: "table", data: table }],
      };
      await withModel(writeOnnx(graph, { description }), WASM, async (model) => {
        const before = (await statisticsOf(model)).heap;
        expect([...(await model.run(Int32Array.of(5, -1))).y.data]).toEqual([5, 2 ** 20 - 1]);
        expect((await statisticsOf(model)).heap - before).toBeLessThan(table.byteLength / 8);
      });
    }
  });
});

describe("control flow", () => {
  const body = {
    nodes: [node("Add", ["sum", "step"], "next")],
    inputs: ["i", "go", "sum"],
    outputs: ["go", "next", "next"],
  };
  const counter = writeOnnx({
    nodes: [node("Loop", ["count", "", "step"], ["last", "y"], { body })],
    inputs: [scalar("count", "int64"), scalar("step")],
    outputs: [vector("y", "n")],
  });

  test("a loop's body is lowered once, however many results it collects", () =>
    withModel(counter, WASM, async (model) => {
      const run = async (count) => (await model.run([BigInt64Array.of(count), Float32Array.of(1)])).y.data;
      expect([...(await run(3n))]).toEqual([2, 3, 4]);
      const { stages } = await statisticsOf(model);
      expect(await run(20_000n)).toEqual(Float32Array.from({ length: 20_000 }, (_value, index) => index + 2));
      expect((await statisticsOf(model)).stages).toBe(stages);
    }));

  test("the branch that is taken becomes a part of the stage, and its outer weights are packed once", () => {
    const branch = (op) => ({ nodes: [node("MatMul", ["x", "w"], "p"), node(op, "p", "q")], outputs: ["q"] });
    const file = writeOnnx({
      nodes: [node("If", "c", "y", { then_branch: branch("Neg"), else_branch: branch("Abs") })],
      inputs: [scalar("c", "bool"), { name: "x", shape: [1, 2] }],
      outputs: [{ name: "y", shape: [1, 4] }],
      initializers: [{ name: "w", shape: [2, 4], data: Float32Array.of(1, 2, 3, 4, 0, 0, 0, -8) }],
    });
    return withModel(file, WASM, async (model) => {
      const run = async (c) => [...(await model.run([Uint8Array.of(c), Float32Array.of(1, 1)])).y.data];
      for (let turn = 0; turn < 2; turn++) {
        expect([await run(1), await run(0)]).toEqual([
          [-1, -2, -3, 4],
          [1, 2, 3, 4],
        ]);
      }
      expect(await statisticsOf(model)).toMatchObject({ stages: 2, packings: 1 });
    });
  });
});

describe("random numbers", () => {
  const COUNT = 40_000;
  const drawing = (op, attributes) =>
    writeOnnx({ nodes: [node(op, [], "y", { shape: [COUNT], ...attributes })], outputs: [vector("y", COUNT)] });
  const share = (values, limit) => values.filter((value) => value < limit).length / values.length;

  test.each([
    ["RandomUniform", { low: { float: 2 }, high: { float: 6 } }, { 2: 0, 3: 0.25, 5: 0.75, 6: 1 }],
    ["RandomNormal", { mean: { float: 3 }, scale: { float: 2 } }, { 1: 0.1587, 3: 0.5, 7: 0.9772 }],
  ])("%s has its distribution", async (op, attributes, quantiles) => {
    const values = await valuesOf(drawing(op, { ...attributes, seed: { float: 1 } }), {});
    for (const [limit, expected] of Object.entries(quantiles))
      expect(Math.abs(share(values, Number(limit)) - expected)).toBeLessThan(0.01);
  });

  test("each run draws anew, and only a seed makes another load draw the same", async () => {
    const twice = (file) =>
      withModel(file, WASM, async (model) => [
        (await model.run({})).y.data.join(),
        (await model.run({})).y.data.join(),
      ]);
    const [seeded, unseeded] = [{ seed: { float: 0 } }, {}].map((attributes) => drawing("RandomUniform", attributes));
    expect(new Set([...(await twice(seeded)), ...(await twice(seeded))]).size).toBe(2);
    expect(new Set([...(await twice(unseeded)), ...(await twice(unseeded))]).size).toBe(4);
  });
});

describe("limits and damage", () => {
  const calling = (name, ...callees) => ({
    ...{ name, domain: "local", inputs: "v0", outputs: `v${callees.length}` },
    nodes: callees.map((callee, index) => node(callee, `v${index}`, `v${index + 1}`)),
  });

  test.each([
    ["calls itself", [calling("F0", "local.F0")], /nest more than 32/],
    [
      "doubles its calls at each level",
      Array.from({ length: 30 }, (_item, i) => calling(`F${i}`, ...Array(2).fill(i < 29 ? `local.F${i + 1}` : "Neg"))),
      /131072 operators/,
    ],
  ])("a function that %s", async (_name, functions, message) => {
    const file = writeOnnx(unary([node("local.F0", "x", "y")]), { functions });
    expect(await failure("limit-exceeded", () => loadModel(file))).toMatch(message);
  });

  test("subgraphs that nest too deep", async () => {
    let graph = { nodes: [], outputs: ["x"] };
    for (let depth = 0; depth < 40; depth++) graph = unary([node("If", "x", "y", { then_branch: graph })]);
    expect(await failure("limit-exceeded", () => loadModel(writeOnnx(graph)))).toMatch(/nest more than 32/);
  });

  test("a long chain in reverse order is sorted", async () => {
    const name = (i) => (i === 0 ? "x" : i === 20_001 ? "y" : `v${i}`);
    const nodes = Array.from({ length: 20_001 }, (_item, i) => node("Neg", name(i), name(i + 1))).reverse();
    expect(await valuesOf(writeOnnx(unary(nodes)), Float32Array.of(1, 2))).toEqual([-1, -2]);
  });

  test("a file that is cut off anywhere is invalid", async () => {
    for (let length = 8; length < ONNX_NEGATE.length; length++)
      await failure("invalid-model", () => loadModel(ONNX_NEGATE.subarray(0, length)));
  });

  test("a damaged file gives a model or a coded error", async () => {
    const random = seeded(1);
    const outcomes = new Set();
    for (let trial = 0; trial < 400; trial++) {
      const file = mutated(random, writeOnnx(affineGraph()), { first: 3 });
      const outcome = await valuesOf(file, Float32Array.of(1, 2)).catch((error) => error);
      if (outcome instanceof Error) expect(outcome).toBeInstanceOf(TensorlaneError);
      outcomes.add(outcome.code);
    }
    expect([...outcomes]).toEqual(expect.arrayContaining([undefined, "invalid-model", "unsupported-operator"]));
  });
});
