// The option "shapes", which replaces the shapes that a file declares for its inputs.
import { describe, expect, test } from "@jest/globals";
import { createRuntime, diagnose, inspectModel, loadModel } from "tensorlane";
import { buildModel } from "tensorlane/graph";
import { failure, statisticsOf, withModel } from "../support/expectations.js";
import { affineGraph, node, ONNX_NEGATE, writeOnnx } from "../support/onnx.js";
import { elementwise, NEGATE, Op, SUM, writeModel } from "../support/tflite.js";

const WASM = { backend: "wasm", threads: 1 };
const AFFINE = writeOnnx(affineGraph());
const shapesOf = ({ inputs, outputs }) => [...inputs, ...outputs].map(({ shape }) => shape);

describe.each([
  ["TFLite", NEGATE],
  ["ONNX", ONNX_NEGATE],
])("in %s", (_format, file) => {
  test.each([{}, { worker: true }, { backend: "reference" }])("a fixed shape is replaced, with %j", (options) =>
    withModel(file, { ...options, shapes: { x: [1, 3] } }, async (model) => {
      expect(shapesOf(model).join(" ")).toBe("1,3 1,3");
      const fork = await model.fork();
      const { y } = await fork.run(Float32Array.of(1, 2, 3));
      await fork.dispose();
      expect([y.shape, [...y.data]].join(" ")).toBe("1,3 -1,-2,-3");
      expect(await failure("invalid-input", () => model.run(new Float32Array(4)))).toMatch(/float32\[1,3\]/);
    }),
  );

  test("a size becomes free, and the output's declared sizes are no longer claimed", () =>
    withModel(file, { shapes: { x: [-1, 2] } }, async (model) => {
      expect(shapesOf(model).join(" ")).toBe("-1,2 -1,-1");
      for (const rows of [1, 5]) expect((await model.run(new Float32Array(2 * rows))).y.shape).toEqual([rows, 2]);
    }));

  test("the rank may change", async () => {
    expect(shapesOf(await inspectModel(file, { shapes: { x: [] } }))).toEqual([[], []]);
    expect(shapesOf(await inspectModel(file, { shapes: { x: [-1] } }))).toEqual([[-1], null]);
  });

  test("diagnose takes it", async () => {
    const { backends } = await diagnose(file, new Float32Array(6), { ...WASM, shapes: { x: [3, 2] } });
    expect(backends).toMatchObject([{ differences: { y: 0 }, firstDeparture: null }]);
  });
});

test("shapes that fit the declared ones leave the outputs' true", async () => {
  expect(shapesOf(await inspectModel(AFFINE, { shapes: { x: [-1, 2] } })).join(" ")).toBe("-1,2 -1,2");
  const { inputs, outputs } = await inspectModel(AFFINE, { shapes: { x: [7, 2] } });
  expect([inputs[0], outputs[0]]).toMatchObject(Array(2).fill({ shape: [7, 2], axisNames: ["batch", null] }));
  expect((await inspectModel(AFFINE, { shapes: { x: [2] } })).inputs[0]).not.toHaveProperty("axisNames");
});

test("an output that follows the data does not keep sizes that belong to the old input", async () => {
  const file = writeOnnx({
    nodes: [node("Reshape", ["x", "sizes"], "y")],
    inputs: [
      { name: "x", shape: [4] },
      { name: "sizes", dtype: "int64", shape: [2] },
    ],
    outputs: [{ name: "y", shape: [2, 2] }],
  });
  expect((await inspectModel(file, { shapes: { x: [6] } })).outputs[0].shape).toEqual([-1, -1]);
});

test("a model whose sizes are all fixed by the option is compiled as it loads", () =>
  withModel(AFFINE, { ...WASM, shapes: { x: [3, 2] } }, async (model) => {
    expect(statisticsOf(model).stages).toBe(1);
    expect([...(await model.run(Float32Array.of(0, 0, 1, 1, 2, 2))).y.data]).toEqual([10, 20, 12, 23, 14, 26]);
    expect(statisticsOf(model).stages).toBe(1);
  }));

test("a name applies in each signature that has it", async () => {
  const file = writeModel(
    { ...elementwise(Op.NEG, ["x"]), signature: "first" },
    { ...elementwise(Op.RELU, ["z"]), signature: "second" },
    { ...elementwise(Op.RELU, ["x"]), signature: "third" },
  );
  const { signatures } = await inspectModel(file, { shapes: { x: [5] } });
  expect(Object.values(signatures).map((each) => shapesOf(each).join(" "))).toEqual(["5 5", "2,2 2,2", "5 5"]);
});

test("the shapes are read at the call", async () => {
  const shapes = { x: [3] };
  const loading = loadModel(NEGATE, { shapes });
  shapes.x[0] = 4;
  const model = await loading;
  expect(model.inputs[0].shape).toEqual([3]);
  await model.dispose();
});

test("a runtime keeps a model for each set of shapes, in whatever order they are written", async () => {
  const runtime = createRuntime(WASM);
  const found = [];
  for (const shapes of [{ a: [3], b: [1] }, undefined, { b: [1], a: [3] }, { a: [1], b: [3] }, {}]) {
    const model = await runtime.load(SUM, { shapes });
    found.push(shapesOf(model).join(" "));
    await model.dispose();
  }
  expect(found).toEqual(["3 1 3", "2,2 2,2 2,2", "3 1 3", "1 3 3", "2,2 2,2 2,2"]);
  expect(runtime.metrics()).toMatchObject({ hits: 2, misses: 3 });
  await runtime.dispose();
});

describe("refuses", () => {
  test.each([
    [[[2, 2]], /"shapes" must be/],
    [{ a: 4 }, /"shapes" must be/],
    [{ a: [-2] }, /"shapes" must be/],
    [{ a: [1.5] }, /"shapes" must be/],
    [{ a: [2 ** 31] }, /"shapes" must be/],
    [{ c: [1] }, /no input "c". The model has "a", "b"/],
    [{ a: [2, 3] }, /"shapes" does not fit the model: #0 ADD/],
  ])("%j", async (shapes, message) => {
    for (const worker of [false, true])
      expect(await failure("invalid-option", () => loadModel(SUM, { shapes, worker }))).toMatch(message);
  });

  test.each([[Array(9).fill(1)], [[2 ** 16, 2 ** 16]], [Array(8).fill(2 ** 31 - 1)]])("the shape %j", async (x) => {
    expect(await failure("limit-exceeded", () => loadModel(NEGATE, { shapes: { x } }))).toMatch(/the input "x"/);
  });

  test("a broken model as a broken model", async () => {
    const broken = writeModel({ ...elementwise(Op.ADD, ["x"]) });
    await failure("invalid-model", () => loadModel(broken, { shapes: { x: [3] } }));
  });

  test("the option where there is no one file", async () => {
    await failure("invalid-option", () => createRuntime({ shapes: {} }));
    await failure("invalid-option", () => buildModel(() => ({}), { shapes: {} }));
  });
});
