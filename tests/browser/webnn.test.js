// The backend "webnn", in a Chromium whose WebNN works. auto.test.js has the choice between it and wasm.
import { expect, test } from "@jest/globals";
import { launchWebnnChromium } from "../support/browser.js";
import { keepLedger } from "../support/ledger.js";
import { negateInPage, probeInPage, usePages } from "../support/pages.js";
import { CHAIN, elementwise, Op, writeModel } from "../support/tflite.js";

const open = usePages(launchWebnnChromium);
const FORCED = { backend: "webnn" };
const reason = (code, pattern) => ({ code, message: expect.stringMatching(pattern) });

test("the probe reads a context's limits", async () => {
  const { page } = await open();
  expect((await page.evaluate(probeInPage)).webnn).toMatchObject({
    available: true,
    preferredInputLayout: "nhwc",
    deviceOption: "deviceType",
    operators: expect.arrayContaining(["conv2d", "softmax"]),
  });
});

test.each([FORCED, { ...FORCED, device: "cpu" }])("%j runs on WebNN", async (options) => {
  const { page } = await open();
  expect(await page.evaluate(negateInPage, options)).toEqual({ last: -4, backend: "webnn", threads: 1, reasons: [] });
});

test("what WebNN cannot run is refused by name", async () => {
  const FLOAT64 = 10;
  const { page } = await open({
    routes: { "/negate.wide": writeModel(elementwise(Op.NEG, ["x"], { dtype: FLOAT64, shape: [2 ** 21] })) },
  });
  const [automatic, forced] = await page.evaluate(async () => {
    const { loadModel } = await import("tensorlane");
    const model = await loadModel("/negate.wide");
    let y;
    do ({ y } = await model.run(new Float64Array(2 ** 21).fill(0.1)));
    while (model.placement.reasons[0].code === "webnn-deferred");
    const { code, message } = await loadModel("/negate.wide", { backend: "webnn" }).catch((error) => error);
    return [
      { y: y.data[0], ...model.placement },
      { code, message },
    ];
  });
  expect(automatic).toMatchObject({
    y: -0.1,
    backend: "wasm",
    reasons: [reason("webnn-unsupported", /#0 NEG.*float64/), { code: expect.stringMatching(/^webgpu-/) }],
  });
  expect(forced).toEqual(reason("unsupported-operator", /#0 NEG/));
});

test("a failed build is an error", async () => {
  const { page } = await open();
  await page.evaluate(() => {
    globalThis.MLGraphBuilder.prototype.build = () => Promise.reject(new Error("out of luck"));
  });
  expect(await page.evaluate(negateInPage, FORCED)).toEqual(reason("backend-failed", /build failed: out of luck/));
});

test("overlapping runs each get their own answer", async () => {
  const { page } = await open();
  const answers = await page.evaluate(async () => {
    const model = await (await import("tensorlane")).loadModel("negate.tflite", { backend: "webnn", concurrency: 4 });
    const reused = new Float32Array(4);
    const runs = Array.from({ length: 50 }, (_, index) => model.run(reused.fill(index + 1)));
    return (await Promise.all(runs)).map(({ y }) => y.data[0]);
  });
  expect(answers).toEqual(Array.from({ length: 50 }, (_, index) => -1 - index));
});

test("two heavy segments go to WebNN, with wasm between them", async () => {
  const square = (name) => ({ name, shape: [320, 320] });
  const product = { op: Op.BATCH_MATMUL, options: { tag: 101, fields: [] } };
  const file = writeModel({
    tensors: [square("x"), { name: "rows", dtype: "int32", shape: [320] }, ...["a", "b", "y"].map(square)],
    inputs: [0, 1],
    outputs: [4],
    operators: [
      { ...product, inputs: [0, 0], outputs: [2] },
      { op: Op.GATHER, inputs: [2, 1], outputs: [3] },
      { ...product, inputs: [3, 0], outputs: [4] },
    ],
  });
  const { page } = await open({ routes: { "/model": file } });
  await page.evaluate(keepLedger);
  const found = await page.evaluate(async () => {
    const model = await (await import("tensorlane")).loadModel("/model", { backend: "webnn", threads: 1 });
    const diagonal = Float32Array.from({ length: 320 ** 2 }, (_, index) => (index % 321 ? 0 : index / 321));
    const { y } = await model.run([diagonal, new Int32Array(320).fill(3)]);
    return [[...y.data.subarray(320, 325)], model.placement.backend, globalThis.ledger().made.graphs];
  });
  expect(found).toEqual([[0, 0, 0, 27, 0], "mixed", 2]);
});

test("the CPU takes what comes before and after WebNN's segment, and still checks indices", async () => {
  const indices = (name) => ({ name, dtype: "int32", shape: [2] });
  const file = writeModel({
    tensors: [
      { name: "x", shape: [3, 2] },
      indices("rows"),
      { name: "picked", shape: [2, 2] },
      { name: "weights", shape: [2, 2], data: Float32Array.of(1, 10, 100, 1000) },
      { name: "mixed", shape: [2, 2] },
      indices("order"),
      { name: "y", shape: [2, 2] },
    ],
    inputs: [0, 1, 5],
    outputs: [6, 2],
    operators: [
      { op: Op.GATHER, inputs: [0, 1], outputs: [2] },
      { op: Op.FULLY_CONNECTED, inputs: [2, 3, -1], outputs: [4] },
      { op: Op.GATHER, inputs: [4, 5], outputs: [6] },
    ],
  });
  const { page } = await open({ routes: { "/model": file } });
  const found = await page.evaluate(async () => {
    const model = await (await import("tensorlane")).loadModel("/model", { backend: "webnn", threads: 1 });
    const run = (...order) =>
      model.run([Float32Array.of(1, 2, 3, 4, 5, 6), Int32Array.of(2, 0), Int32Array.from(order)]);
    const code = await run(0, 2).catch((error) => error.code);
    const { y, picked } = await run(1, 0);
    return { code, y: [...y.data], picked: [...picked.data], ...model.placement };
  });
  expect(found).toEqual({
    code: "invalid-input",
    y: [21, 2100, 65, 6500],
    picked: [5, 6, 1, 2],
    backend: "mixed",
    threads: 1,
    reasons: [reason("webnn-unsupported", /#0 GATHER.*#2 GATHER/s)],
  });
});

test("the runs of one shape use the same tensors", async () => {
  const { page } = await open({ routes: { "/model": writeModel(elementwise(Op.NEG, ["x"], { shape: [-1] })) } });
  const found = await page.evaluate(async () => {
    const { createTensor } = globalThis.MLContext.prototype;
    let tensors = 0;
    globalThis.MLContext.prototype.createTensor = function (descriptor) {
      tensors++;
      return createTensor.call(this, descriptor);
    };
    const model = await (await import("tensorlane")).loadModel("/model", { backend: "webnn" });
    const backends = [];
    for (const length of [2, 3, 3, 2, 3, 3]) {
      const { y } = await model.run(new Float32Array(length).fill(1));
      backends.push(`${model.placement.backend} ${y.data.join()}`);
    }
    return { backends, tensors };
  });
  expect(found).toEqual({
    backends: ["webnn -1,-1", "webnn -1,-1,-1", "webnn -1,-1,-1", "webnn -1,-1", "webnn -1,-1,-1", "webnn -1,-1,-1"],
    tensors: 4,
  });
});

test("diagnose finds the operator that a faulty WebNN gets wrong", async () => {
  const { page } = await open({ routes: { "/model": CHAIN } });
  const [webnn, wasm] = await page.evaluate(async () => {
    const { prototype } = globalThis.MLGraphBuilder;
    prototype.neg = prototype.abs;
    return (await (await import("tensorlane")).diagnose("/model", Float32Array.of(-1, 2, 3, 4))).backends;
  });
  expect(webnn).toMatchObject({
    backend: "webnn",
    webnnShare: 1,
    differences: { y: 8 },
    firstDeparture: { operator: "#1 NEG", tensor: "negated", index: 1, actual: 2, expected: -2 },
  });
  expect(wasm).toMatchObject({ backend: "wasm", differences: { y: 0 }, firstDeparture: null });
});

test("a thread that is busy while the context is created still gets WebNN", async () => {
  const { page } = await open();
  await page.evaluate(() => {
    const createContext = navigator.ml.createContext.bind(navigator.ml);
    navigator.ml.createContext = async (options) => {
      for (const end = performance.now() + 5100; performance.now() < end;);
      return createContext(options);
    };
  });
  expect(await page.evaluate(negateInPage, FORCED)).toMatchObject({ backend: "webnn" });
});

test("a model with dynamic inputs claims WebNN only once it has run there", async () => {
  const { page } = await open({ routes: { "/model": writeModel(elementwise(Op.NEG, ["x"], { shape: [-1] })) } });
  const placements = await page.evaluate(async () => {
    const model = await (await import("tensorlane")).loadModel("/model", { backend: "webnn" });
    return [model.placement, await model.run(new Float32Array(2)).then(() => model.placement)];
  });
  expect(placements).toMatchObject([
    { backend: "wasm", reasons: [reason("webnn-deferred", /first run/)] },
    { backend: "webnn", reasons: [] },
  ]);
});

/** For a page or a worker: gives it a `lose()`, which destroys the last context that was created. */
function allowLoss() {
  const createContext = navigator.ml.createContext.bind(navigator.ml);
  navigator.ml.createContext = async (options) => {
    const context = await createContext(options);
    globalThis.lose = async () => {
      context.destroy();
      await context.lost;
    };
    return context;
  };
}

test.each([FORCED, { ...FORCED, worker: true }])(
  "with %j, a lost context shows in forks, and the cache compiles anew",
  async (options) => {
    const { page } = await open();
    // This starts the worker, if there is to be one.
    await page.evaluate(async (options) => {
      const { createRuntime, loadModel } = await import("tensorlane");
      await loadModel("negate.tflite", options);
      globalThis.runtime = createRuntime({ ...options, threads: 1 });
    }, options);
    const owner = options.worker ? page.workers()[0] : page;
    await owner.evaluate(allowLoss);
    await page.evaluate(async () => (globalThis.model = await globalThis.runtime.load("negate.tflite")));
    await owner.evaluate(() => globalThis.lose());
    const found = await page.evaluate(async () => {
      const { model, runtime } = globalThis;
      const again = await runtime.load("negate.tflite");
      const { y } = await again.run(Float32Array.of(1, 2, 3, 4));
      return {
        fork: (await model.fork()).placement,
        again: [again.placement.backend, y.data[3]],
        ...runtime.metrics(),
      };
    });
    expect(found).toMatchObject({
      fork: { backend: "webnn", reasons: [reason("webnn-failed", /lost/)] },
      again: ["webnn", -4],
      hits: 0,
      misses: 2,
      entries: 1,
    });
  },
);

test("disposing of a model leaves its placement as it was", async () => {
  const { page } = await open();
  const placement = await page.evaluate(async () => {
    const model = await (await import("tensorlane")).loadModel("negate.tflite", { backend: "webnn" });
    await model.dispose();
    return model.placement;
  });
  expect(placement).toEqual({ backend: "webnn", threads: 1, reasons: [] });
});
