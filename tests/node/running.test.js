import { describe, expect, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import { failure, withModel } from "../support/expectations.js";
import { elementwise, NEGATE, Op, SUM, writeModel } from "../support/tflite.js";

const floats = (...values) => Float32Array.from(values);
const [A, B] = [floats(1, 2, 3, 4), floats(10, 20, 30, 40)];

describe.each(["auto", "wasm", "reference"])("with the backend %s", (backend) => {
  const using = (source, use) => withModel(source, { backend }, use);

  test.each([
    ["by name", { b: B, a: A }],
    ["in order", [A, B]],
    ["with shapes", { a: { data: A, shape: [2, 2] }, b: { data: B, shape: [2, 2], dtype: "float32" } }],
    ["as views", [floats(0, 1, 2, 3, 4).subarray(1), B]],
  ])("takes inputs %s", async (_name, inputs) => {
    const outputs = await using(SUM, (model) => model.run(inputs));
    expect(outputs).toEqual({ y: { dtype: "float32", shape: [2, 2], data: floats(11, 22, 33, 44) } });
  });

  test("overlapping runs copy their inputs, and own their outputs", () =>
    using(NEGATE, async (model) => {
      const reused = new Float32Array(4);
      const results = await Promise.all([1, 2, 3, 4, 5].map((value) => model.run(reused.fill(value))));
      expect(results.map(({ y }) => y.data[3])).toEqual([-1, -2, -3, -4, -5]);
      expect(results[0].y.data.buffer.byteLength).toBe(16);
    }));

  test("runs the signature that is named, and by default the first", () => {
    const file = writeModel(
      { ...elementwise(Op.NEG, ["x"]), signature: "negate" },
      { ...elementwise(Op.MUL, ["a", "b"]), signature: "multiply" },
    );
    return using(file, async (model) => {
      expect(Object.keys(model.signatures)).toEqual(["negate", "multiply"]);
      expect(model.inputs).toEqual([{ name: "x", dtype: "float32", shape: [2, 2] }]);
      expect((await model.run([A, B], { signature: "multiply" })).y.data).toEqual(floats(10, 40, 90, 160));
      expect((await model.run(A)).y.data).toEqual(floats(-1, -2, -3, -4));
      const message = await failure("invalid-option", () => model.run(A, { signature: "add" }));
      expect(message).toMatch(/no signature "add".*"negate", "multiply"/);
    });
  });

  test("works out a free size from the length", () =>
    using(writeModel(elementwise(Op.NEG, ["x"], { shape: [-1, 2] })), async (model) => {
      expect(model.outputs[0].shape).toEqual([-1, 2]);
      expect((await model.run(floats(1, 2, 3, 4, 5, 6))).y).toMatchObject({
        shape: [3, 2],
        data: floats(-1, -2, -3, -4, -5, -6),
      });
      expect((await model.run(floats())).y.shape).toEqual([0, 2]);
      expect(await failure("invalid-input", () => model.run(floats(1, 2, 3)))).toMatch(
        /a multiple of 2 elements, not 3/,
      );
    }));

  test("an ellipsis may stand for no axes, as in NumPy", () => {
    const list = (...values) => ({ dtype: "int32", shape: [3], data: Int32Array.from(values) });
    const options = { tag: 32, fields: [undefined, undefined, { int: 2 }] };
    const file = writeModel({
      tensors: [
        { name: "x", shape: [2, 2] },
        list(1, 0, 1),
        list(2, 0, 2),
        list(1, 1, 1),
        { name: "y", shape: [1, 1] },
      ],
      inputs: [0],
      outputs: [4],
      operators: [{ op: Op.STRIDED_SLICE, inputs: [0, 1, 2, 3], outputs: [4], options }],
    });
    // x[1:2, ..., 1:2]
    return using(file, async (model) =>
      expect((await model.run(A)).y).toMatchObject({ shape: [1, 1], data: floats(4) }),
    );
  });

  test("dispose waits for accepted runs, and refuses later ones", async () => {
    const model = await loadModel(NEGATE, { backend });
    const runs = [model.run(A), model.run(B)];
    const disposal = model[Symbol.asyncDispose]();
    await failure("disposed", () => model.run(A));
    await Promise.all([disposal, model.dispose()]);
    expect((await Promise.all(runs)).map(({ y }) => y.data[0])).toEqual([-1, -10]);
  });

  test("a waiting run can be aborted", () =>
    using(NEGATE, async (model) => {
      const controller = new AbortController();
      const runs = [model.run(A), model.run(A, { signal: controller.signal }), model.run(B)];
      controller.abort("enough");
      const outcomes = (await Promise.allSettled(runs)).map(({ value, reason }) => reason ?? value.y.data[0]);
      expect(outcomes).toEqual([-1, "enough", -10]);
    }));
});

test.each([
  ["a wrong name", { a: A, c: B }, /no input "c". The model takes "a", "b"/],
  ["a missing input", { a: A }, /"b" is missing/],
  ["too few inputs", A, /Expected 2 input\(s\), found 1/],
  [
    "a wrong type",
    [A, new Uint8Array(4)],
    /"b" is float32\[2,2\], so its data must be a Float32Array, not a Uint8Array/,
  ],
  ["a plain array", { a: [1, 2, 3, 4], b: B }, /Float32Array\.from/],
  ["a wrong length", [A, floats(1)], /"b" is float32\[2,2\], so it needs 4 elements, not 1/],
  ["a wrong shape", [A, { data: B, shape: [4] }], /cannot have the shape \[4\]/],
  ["a shape that is none", [A, { data: B, shape: [2, 2.5] }], /array of sizes/],
  ["a wrong dtype", [A, { data: B, shape: [2, 2], dtype: "int32" }], /dtype cannot be "int32"/],
  ["nothing", [A, undefined], /not undefined/],
])("%s says what was expected, and the model still runs", (_name, inputs, message) =>
  withModel(SUM, {}, async (model) => {
    expect(await failure("invalid-input", () => model.run(inputs))).toMatch(message);
    expect((await model.run([A, B])).y.data[0]).toBe(11);
  }),
);

test("a quantized input is described, and takes a canvas's pixels", () => {
  const file = writeModel(elementwise(Op.RELU, ["x"], { dtype: "uint8", shape: [2], scale: 0.5, zeroPoint: 100 }));
  return withModel(file, {}, async (model) => {
    expect(model.inputs[0].quantization).toEqual({ scales: [0.5], zeroPoints: [100], axis: 0 });
    expect((await model.run(Uint8ClampedArray.of(3, 200))).y.data).toEqual(Uint8Array.of(100, 200));
    expect(await failure("invalid-input", () => model.run(floats(1, 2)))).toMatch(/quantized/);
  });
});

test("names that objects inherit are ordinary names", () => {
  const graph = elementwise(Op.ADD, ["__proto__", "constructor"]);
  graph.tensors[2].name = "__proto__";
  return withModel(writeModel(graph), {}, async (model) => {
    expect(Object.entries(await model.run([A, B]))).toEqual([
      ["__proto__", expect.objectContaining({ shape: [2, 2] })],
    ]);
    expect(await failure("invalid-input", () => model.run({}))).toMatch(/"__proto__" is missing/);
  });
});

test("runSync answers at once, but only if the options rule WebNN out", async () => {
  await withModel(NEGATE, { backend: "wasm" }, (model) =>
    expect(model.runSync(A).y.data).toEqual(floats(-1, -2, -3, -4)),
  );
  expect(await withModel(NEGATE, {}, (model) => failure("invalid-option", () => model.runSync(A)))).toMatch(/"wasm"/);
});

test("a misspelt option of run is an error", () =>
  withModel(NEGATE, {}, async (model) => {
    expect(await failure("invalid-option", () => model.run(A, { signatures: "a" }))).toMatch(/no option "signatures"/);
  }));
