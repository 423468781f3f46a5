import { describe, expect, jest, test } from "@jest/globals";
import { createRuntime, loadModel } from "tensorlane";
import { buildModel } from "tensorlane/graph";
import * as webnn from "tensorlane/webnn";
import { failure, statisticsOf } from "../support/expectations.js";

const floats = (...shape) => ({ dataType: "float32", shape });

function dense(b) {
  const weights = b.constant(floats(2, 3), Float32Array.of(1, 2, 3, 4, 5, -6));
  const sums = b.matmul(b.input("x", floats(1, 2)), weights);
  return { sums, y: b.relu(sums) };
}

async function valuesOf(model, inputs) {
  return Object.fromEntries(Object.entries(await model.run(inputs)).map(([name, { data }]) => [name, [...data]]));
}

describe("buildModel", () => {
  test.each(["wasm", "reference"])("gelu uses the true erf, on %s", async (backend) => {
    const model = await buildModel((b) => b.gelu(b.input("x", floats(3))), { backend });
    const { output } = await valuesOf(model, Float32Array.of(-3, -5, -8));
    // These are x times the normal distribution's tables. An approximate erf is 0.2% off at -5.
    for (const [i, expected] of [-3 * 1.349898e-3, -5 * 2.866516e-7, -8 * 6.220961e-16].entries())
      expect(output[i] / expected).toBeCloseTo(1, 5);
  });

  test.each([{}, { backend: "reference" }, { backend: "webnn", webnn }, { worker: true }])(
    "gives a Model, with %o",
    async (options) => {
      const model = await buildModel(dense, options);
      expect(model.inputs).toEqual([{ name: "x", dtype: "float32", shape: [1, 2] }]);
      expect(model.outputs.map(({ name, shape }) => [name, shape])).toEqual([
        ["sums", [1, 3]],
        ["y", [1, 3]],
      ]);
      const fork = await model.fork();
      await model.dispose();
      expect(await valuesOf(fork, { x: Float32Array.of(1, 10) })).toEqual({ sums: [41, 52, -57], y: [41, 52, 0] });
      expect(fork.placement.backend).toBe(options.backend ?? "wasm");
      await fork.dispose();
    },
  );

  test("keeps an unused input, and any operand can be an output, under any name", async () => {
    const name = 'a "b"\n\u{1f600}';
    const model = await buildModel(async (b) => {
      const [x] = await Promise.resolve([b.input(name, floats(1)), b.input("unused", floats())]);
      return { [name]: x, again: x, seven: b.constant("int64", 7n) };
    });
    expect(await valuesOf(model, { [name]: Float32Array.of(3), unused: Float32Array.of(0) })).toEqual({
      [name]: [3],
      again: [3],
      seven: [7n],
    });
  });

  test("copies a constant at once, and names a lone output", async () => {
    const model = await buildModel((b) => {
      const data = Uint8Array.of(0x9f, 0x07);
      const packed = b.constant({ dataType: "int4", shape: [3] }, data);
      data.fill(0);
      return b.identity(packed);
    });
    expect(await valuesOf(model, {})).toEqual({ output: [-1, -7, 7] });
  });

  test("an operand knows its shape, and an invalid call throws there with the shapes", async () => {
    const model = await buildModel(async (b) => {
      const x = b.input("x", floats(1, 3, 8, 8));
      const y = b.maxPool2d(x, { windowDimensions: [2, 2], strides: [2, 2] });
      expect([y.dataType, y.shape]).toEqual(["float32", [1, 3, 4, 4]]);
      const filter = b.constant(floats(4, 2, 1, 1), new Float32Array(8));
      expect(await failure("invalid-model", () => b.conv2d(x, filter, { label: "stem" }))).toBe(
        "conv2d [stem] (input float32[1,3,8,8], filter float32[4,2,1,1]): the oihw filter must have 3 input channels, not 2",
      );
      expect(await failure("invalid-model", () => b.add(x, y))).toMatch(/\[1,3,8,8\].*\[1,3,4,4\].*broadcast/);
      expect(await failure("invalid-model", () => b.maxPool2d(x, { stride: [2, 2] }))).toMatch(
        /no option "stride".*"strides"/,
      );
      expect(await failure("invalid-model", () => b.constant(floats(2), [1, 2]))).toMatch(/Float32Array, not an Array/);
      expect(await failure("limit-exceeded", () => b.tile(x, [1, 1, 60000, 60000]))).toMatch(/^tile/);
      return y;
    });
    expect(model.outputs[0].shape).toEqual([1, 3, 4, 4]);
  });

  test("refuses what is no graph, and passes on what the function throws", async () => {
    let earlier, operand;
    await buildModel((b) => (operand = (earlier = b).input("x", floats())));
    await failure("disposed", () => earlier.abs(operand));
    expect(await failure("invalid-model", () => buildModel(() => ({ operand })))).toMatch(/another builder/);
    for (const build of [undefined, () => undefined, () => ({}), () => ({ y: 1 }), (b) => [b.input("x", floats())]])
      await failure("invalid-model", () => buildModel(build));
    await failure("invalid-option", () => buildModel(dense, { backned: "wasm" }));
    const own = new RangeError("own");
    await expect(buildModel(() => Promise.reject(own))).rejects.toBe(own);
    await expect(buildModel(dense, { signal: AbortSignal.abort(own) })).rejects.toBe(own);
    await failure("invalid-model", () => loadModel(new TextEncoder().encode("\x02\0\0\0TLGR{}")));
  });

  test("quantized layers in NCHW become integer kernels, with nothing left to plain ones", async () => {
    const model = await buildModel((b) => {
      const step = (rank, dataType, scale) => {
        const shape = Array(rank).fill(1);
        return [
          b.constant(floats(...shape), Float32Array.of(scale)),
          b.constant({ dataType, shape }, new Uint8Array(dataType === "int32" ? 4 : 1)),
        ];
      };
      let x = b.input("x", { dataType: "int8", shape: [1, 2, 2, 2] });
      for (const weights of [
        [1, 1, 1, -1],
        [2, 0, 0, 3],
      ]) {
        const filter = b.dequantizeLinear(
          b.constant({ dataType: "int8", shape: [2, 2, 1, 1] }, Int8Array.from(weights)),
          ...step(4, "int8", 1),
        );
        const bias = b.dequantizeLinear(
          b.constant({ dataType: "int32", shape: [2] }, Int32Array.of(1, 0)),
          ...step(1, "int32", 0.5),
        );
        x = b.quantizeLinear(
          b.conv2d(b.dequantizeLinear(x, ...step(4, "int8", 0.5)), filter, { bias }),
          ...step(4, "int8", 0.5),
        );
      }
      return x;
    });
    expect(await valuesOf(model, Int8Array.of(1, 2, 3, 4, 10, 20, 30, 90))).toEqual({
      output: [25, 47, 69, 127, -27, -54, -81, -128],
    });
    expect(statisticsOf(model).plainKernels).toBe(0);
  });
});

describe("runtime.build", () => {
  test("builds once for each key and backend, under the runtime's budgets", async () => {
    const runtime = createRuntime({ maxModels: 2 });
    const build = jest.fn(dense);
    const models = await Promise.all([runtime.build("a", build), runtime.build("a", build)]);
    expect(build).toHaveBeenCalledTimes(1);
    const { bytes } = runtime.metrics();
    expect(bytes).toBeGreaterThan(6 * 4);
    await runtime.build("a", build, { backend: "reference" });
    await runtime.build("b", build);
    expect(runtime.metrics()).toEqual({ hits: 1, misses: 3, evictions: 1, entries: 2, bytes: 2 * bytes, fallbacks: 0 });
    await runtime.dispose();
    for (const model of models) expect((await valuesOf(model, Float32Array.of(1, 0))).y).toEqual([1, 2, 3]);
    await failure("disposed", () => runtime.build("a", build));
  });

  test("a build that all of its callers have given up does not hold its key", async () => {
    const [runtime, controller] = [createRuntime(), new AbortController()];
    const stall = () => new Promise(() => controller.abort(new Error("given up")));
    await expect(runtime.build("a", stall, { signal: controller.signal })).rejects.toThrow("given up");
    expect((await valuesOf(await runtime.build("a", dense), Float32Array.of(1, 0))).y).toEqual([1, 2, 3]);
  });

  test("keeps no failure, and no model over its budget", async () => {
    const runtime = createRuntime({ maxBytes: 1000 });
    await failure("invalid-model", () => runtime.build("a", (b) => b.abs(1)));
    await failure("invalid-option", () => runtime.build(dense));
    const model = await runtime.build("a", (b) => b.reduceSum(b.constant(floats(300), new Float32Array(300).fill(1))));
    expect(await valuesOf(model, {})).toEqual({ output: [300] });
    expect(runtime.metrics()).toMatchObject({ misses: 2, entries: 0, bytes: 0 });
  });
});
