// The types that need more than a copy to cross the API, and quantization.
import { describe, expect, test } from "@jest/globals";
import { fileURLToPath } from "node:url";
import { dataOf, dequantize, quantize } from "tensorlane";
import ts from "typescript";
import { failure, statisticsOf, withModel } from "../support/expectations.js";
import { writeModel } from "../support/tflite.js";

/** Runs `use` on a model that gives its input back. */
const withEcho = (tensor, use) =>
  withModel(
    writeModel({ tensors: [{ name: "x", shape: [-1], ...tensor }], inputs: [0], outputs: [0], operators: [] }),
    { backend: "wasm" },
    use,
  );

test("strings come back as they went in, and are not kept", () =>
  withEcho({ dtype: "string" }, async (model) => {
    const texts = ["", "\ufeffmarked, and long enough for any short cut", "nul\0inside", "猫 🐈", "a", "a"];
    expect((await model.run(texts)).x).toEqual({ dtype: "string", shape: [6], data: texts });
    expect((await model.run([texts])).x.data).toEqual(texts);
    expect((await model.run([])).x.shape).toEqual([0]);
    model.runSync(["first"]);
    const { heap } = statisticsOf(model);
    for (let i = 0; i < 100; i++) model.runSync([String(i).repeat(1000)]);
    expect(statisticsOf(model).heap - heap).toBeLessThan(4096);
    expect(await failure("invalid-input", () => model.run("text"))).toMatch(/array of strings, not "text"/);
    expect(await failure("invalid-input", () => model.run(["a", 2]))).toMatch(/holds 2/);
  }));

test("a complex number takes two items", () =>
  withEcho({ dtype: "complex64" }, async (model) => {
    expect((await model.run(Float32Array.of(1, 2, 3, 4))).x.shape).toEqual([2]);
    expect(await failure("invalid-input", () => model.run(new Float32Array(3)))).toMatch(/multiple of 2/);
  }));

test("any byte but 0 is true, and an int4 must fit", async () => {
  const { x } = await withEcho({ dtype: "bool" }, (model) => model.run(Uint8Array.of(0, 1, 255)));
  expect([...x.data]).toEqual([0, 1, 1]);
  const message = await failure("invalid-input", () =>
    withEcho({ dtype: "int4" }, (model) => model.run(Int8Array.of(-8, 8))),
  );
  expect(message).toMatch(/from -8 to 7, not 8/);
});

describe("dataOf", () => {
  test("gives the array itself, and refuses another dtype or a wrong name", async () => {
    const outputs = await withEcho({ dtype: "bool" }, (model) => model.run(Uint8Array.of(1)));
    expect(dataOf(outputs.x, "bool")).toBe(outputs.x.data);
    // Both are held in a Uint8Array.
    expect(await failure("invalid-input", () => dataOf(outputs.x, "uint8"))).toMatch(/is bool, not uint8/);
    expect(await failure("invalid-input", () => dataOf(outputs.y, "bool"))).toMatch(/is undefined, not bool/);
    expect(await failure("invalid-input", () => dataOf(outputs.x.data))).toMatch(/is a Uint8Array/);
  });

  test("types an output under TypeScript's strictest options", () => {
    const program = ts.createProgram([fileURLToPath(new URL("../fixtures/outputs.ts", import.meta.url))], {
      module: ts.ModuleKind.NodeNext,
      strict: true,
      noUncheckedIndexedAccess: true,
      exactOptionalPropertyTypes: true,
      skipLibCheck: true,
      types: [],
    });
    const problems = ts.getPreEmitDiagnostics(program);
    expect(problems.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"))).toEqual([]);
  });
});

describe("quantization", () => {
  test("rounds ties away from zero, saturates, and is undone by the option", () =>
    withEcho({ dtype: "int8", scale: 0.5, zeroPoint: -3 }, async (model) => {
      const stored = quantize([0, 0.25, -0.25, 1.1, 1000, -Infinity], model.inputs[0]);
      expect(stored).toEqual(Int8Array.of(-3, -2, -4, -1, 127, -128));
      const data = Float32Array.of(0, 0.5, -0.5, 1, 65, -62.5);
      expect(dequantize(stored, model.outputs[0])).toEqual(data);
      expect((await model.run(stored, { dequantize: true })).x).toEqual({ dtype: "float32", shape: [6], data });
      expect(model.runSync(stored).x.dtype).toBe("int8");
    }));

  test("follows the axis of its scales", () => {
    const info = {
      dtype: "int16",
      shape: [-1, 2, 2],
      quantization: { scales: [1, 0.25], zeroPoints: [0, 10], axis: 1 },
    };
    const stored = quantize([1, 2, 3, 4, 5, 6, 7, 8], info);
    expect(stored).toEqual(Int16Array.of(1, 2, 22, 26, 5, 6, 38, 42));
    expect([...dequantize(stored, info)]).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  });

  test("copies float32, and refuses what has no meaning", async () => {
    expect(quantize([1.5], { dtype: "float32" })).toEqual(Float32Array.of(1.5));
    const info = { dtype: "uint8", quantization: { scales: [1], zeroPoints: [0], axis: 0 } };
    expect(await failure("invalid-input", () => quantize([1, NaN], info))).toMatch(/at 1 is not a number/);
    expect(await failure("invalid-input", () => quantize([1], { dtype: "int32" }))).toMatch(/not quantized/);
    expect(await failure("invalid-input", () => dequantize({ data: [1] }, info))).toMatch(/array of numbers/);
    await failure("invalid-input", () => dequantize([1]));
  });
});
