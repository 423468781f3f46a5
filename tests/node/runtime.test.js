import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { BroadcastChannel } from "node:worker_threads";
import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { configure, createRuntime } from "tensorlane";
import { failure, statisticsOf, withModel } from "../support/expectations.js";
import { ACCUMULATOR, asCircle, elementwise, NEGATE, Op, RUNNING_SUM, SUM, writeModel } from "../support/tflite.js";

const ONES = Float32Array.of(1, 1, 1, 1);
const RELU = writeModel(elementwise(Op.RELU, ["x"]));
const firstOf = async (model, inputs = ONES) => (await model.run(inputs)).y.data[0];

async function touch(runtime, ...sources) {
  for (const source of sources) await (await runtime.load(source)).dispose();
}

afterEach(() => jest.restoreAllMocks());

test.each([false, true])("simultaneous loads compile once, and each has its own state (worker: %s)", async (worker) => {
  const runtime = createRuntime({ backend: "wasm", worker });
  const models = await Promise.all(
    [RUNNING_SUM, RUNNING_SUM.slice(), new Blob([RUNNING_SUM])].map((each) => runtime.load(each)),
  );
  expect(runtime.metrics()).toEqual({
    hits: 2,
    misses: 1,
    evictions: 0,
    entries: 1,
    bytes: RUNNING_SUM.length,
    fallbacks: 0,
  });
  expect(await Promise.all(models.map((model) => firstOf(model, Float32Array.of(5))))).toEqual([5, 5, 5]);
  await Promise.all([runtime.dispose(), ...models.map((model) => model.dispose())]);
  await failure("disposed", () => runtime.load(NEGATE));
});

test("only the options that affect compiling make another entry", async () => {
  const runtime = createRuntime({ threads: 1 });
  for (const options of [{}, { maxQueue: 5, backend: "auto" }, { threads: 2 }, { backend: "reference" }]) {
    await (await runtime.load(NEGATE, options)).dispose();
  }
  // There is no WebNN here.
  expect(runtime.metrics()).toMatchObject({ hits: 1, misses: 3, fallbacks: 0 });
  await failure("invalid-option", () => createRuntime({ maxModel: 1 }));
});

test("the least recently used model is evicted, and one in use keeps working", async () => {
  const runtime = createRuntime({ maxModels: 2 });
  const held = await runtime.load(NEGATE);
  await touch(runtime, SUM, NEGATE, RELU, NEGATE);
  expect(runtime.metrics()).toMatchObject({
    hits: 2,
    misses: 3,
    evictions: 1,
    entries: 2,
    bytes: NEGATE.length + RELU.length,
  });
  await touch(runtime, SUM, RELU);
  expect(runtime.metrics()).toMatchObject({ misses: 5, evictions: 3 });
  expect(await firstOf(held)).toBe(-1);
});

test("the budget of bytes evicts, and a model over it runs uncached", async () => {
  const runtime = createRuntime({ maxBytes: SUM.length - 1 });
  await touch(runtime, NEGATE, RELU);
  expect(await firstOf(await runtime.load(SUM), [ONES, ONES])).toBe(2);
  expect(runtime.metrics()).toMatchObject({ evictions: 1, entries: 1, bytes: RELU.length });
});

test("a fresh URL or a Blob is neither read nor hashed again, but a changed file is", async () => {
  const folder = mkdtempSync(join(tmpdir(), "tensorlane-"));
  const [path, blob] = [join(folder, "model"), new Blob([SUM])];
  writeFileSync(path, NEGATE);
  const digest = jest.spyOn(crypto.subtle, "digest");
  const fetch = jest.fn(async () => new Response(RUNNING_SUM, { headers: { "Cache-Control": "max-age=600" } }));
  const runtime = createRuntime({ fetch });
  const sources = [path, blob, "https://models.example/sum"];
  await touch(runtime, ...sources, ...sources);
  expect([digest.mock.calls.length, fetch.mock.calls.length]).toEqual([3, 1]);
  writeFileSync(path, Uint8Array.of(...RELU, 0));
  expect(await firstOf(await runtime.load(path))).toBe(1);
  rmSync(folder, { recursive: true });
});

test("a failed load is not cached, and an aborted one does not spoil another", async () => {
  const runtime = createRuntime();
  const cut = NEGATE.subarray(0, 60);
  for (let i = 0; i < 2; i++) await failure("invalid-model", () => runtime.load(cut));
  expect(runtime.metrics()).toMatchObject({ hits: 0, misses: 2, entries: 0 });

  const controller = new AbortController();
  const [aborted, other] = [runtime.load(NEGATE, { signal: controller.signal }), runtime.load(NEGATE)];
  controller.abort("not wanted");
  await expect(aborted).rejects.toBe("not wanted");
  expect(await firstOf(await other)).toBe(-1);
});

test("an abort while a worker starts does not spoil a load that shares its work", async () => {
  const [runtime, controller] = [createRuntime({ worker: true }), new AbortController()];
  const aborted = runtime.load(NEGATE, { signal: controller.signal });
  while (runtime.metrics().misses === 0) await setImmediate();
  const other = runtime.load(NEGATE);
  await setTimeout(5);
  controller.abort("not wanted");
  // A worker that an earlier test has left running may have been quicker than the abort.
  await aborted.then(
    (model) => model.dispose(),
    (reason) => expect(reason).toBe("not wanted"),
  );
  expect(await firstOf(await other)).toBe(-1);
  await Promise.all([(await other).dispose(), runtime.dispose()]);
});

test("clear() during a load lets it finish, keeps nothing, and frees everything", () =>
  withModel(NEGATE, {}, async (witness) => {
    const runtime = createRuntime();
    const { heap } = statisticsOf(witness);
    for (let turns = 0; turns < 30; turns++) {
      const loading = runtime.load(RELU);
      for (let turn = 0; turn < turns; turn++) await setImmediate();
      runtime.clear();
      const model = await loading;
      expect(await firstOf(model)).toBe(1);
      await model.dispose();
      expect(runtime.metrics()).toMatchObject({ entries: 0, bytes: 0 });
    }
    expect(statisticsOf(witness).heap - heap).toBeLessThan(2048);
  }));

test("a refused context is a fallback, once for each compiled model", async () => {
  const webnn = { ml: { createContext: () => Promise.reject(new Error("refused")) }, MLGraphBuilder: class {} };
  const runtime = createRuntime({ webnn });
  for (const file of [ACCUMULATOR, ACCUMULATOR, asCircle(ACCUMULATOR)]) {
    const model = await runtime.load(file);
    do await model.run({ x: { data: new Float32Array(64 * 128), shape: [64, 1, 128] } });
    while (model.placement.reasons[0].code === "webnn-deferred");
    await model.dispose();
  }
  expect(runtime.metrics().fallbacks).toBe(2);
});

test("bytes that are reused after an abort are not cached under their old hash", async () => {
  const padded = (file) => Uint8Array.from({ length: 1024 }, (_, index) => file[index]);
  const digest = crypto.subtle.digest.bind(crypto.subtle);
  // The abort comes at each step from the end of hashing on.
  for (let steps = 0; steps < 20; steps++) {
    const [runtime, controller, bytes] = [createRuntime(), new AbortController(), padded(NEGATE)];
    const reuse = async () => {
      for (let step = 0; step < steps; step++) await undefined;
      controller.abort();
      bytes.set(padded(RELU));
    };
    jest
      .spyOn(crypto.subtle, "digest")
      .mockImplementationOnce((...args) => digest(...args).finally(() => void reuse()));
    await Promise.allSettled([runtime.load(bytes, { signal: controller.signal })]);
    expect(await firstOf(await runtime.load(padded(NEGATE)))).toBe(-1);
  }
});

describe("downloads", () => {
  const URL_OF_MODEL = "https://models.example/model";

  /** Its requests wait for the test to answer them. */
  function slowRuntime() {
    const requests = [];
    const fetch = (url, { signal }) =>
      new Promise((resolve) => requests.push({ url, signal, answer: (file) => resolve(new Response(file)) }));
    return { runtime: createRuntime({ fetch }), requests };
  }

  test("are shared by simultaneous loads, each with its own signal and progress", async () => {
    const { runtime, requests } = slowRuntime();
    const [controller, onProgress, mistake] = [new AbortController(), jest.fn(), new Error("mine")];
    const fail = () => {
      throw mistake;
    };
    const all = [{ signal: controller.signal }, { onProgress: fail }, { onProgress }, {}];
    const loads = Promise.allSettled(all.map((options) => runtime.load(URL_OF_MODEL, options).then(firstOf)));
    await setImmediate();
    controller.abort("not wanted");
    await setImmediate();
    expect(requests.map(({ signal }) => signal.aborted)).toEqual([false]);
    requests[0].answer(NEGATE);
    expect((await loads).map(({ value, reason }) => value ?? reason)).toEqual(["not wanted", mistake, -1, -1]);
    expect(onProgress).toHaveBeenLastCalledWith({ loaded: NEGATE.length });
    expect(runtime.metrics()).toMatchObject({ hits: 1, misses: 1 });
  });

  test("stop when all have aborted, and the next load starts another", async () => {
    const { runtime, requests } = slowRuntime();
    const controller = new AbortController();
    const aborted = runtime.load(URL_OF_MODEL, { signal: controller.signal });
    await setImmediate();
    controller.abort("not wanted");
    await expect(aborted).rejects.toBe("not wanted");
    const again = runtime.load(URL_OF_MODEL);
    await setImmediate();
    expect(requests.map(({ signal }) => signal.aborted)).toEqual([true, false]);
    requests[1].answer(NEGATE);
    expect(await firstOf(await again)).toBe(-1);
  });

  test("from before clear() say nothing of their URL after it", async () => {
    const { runtime, requests } = slowRuntime();
    const old = runtime.load(URL_OF_MODEL);
    runtime.clear();
    await touch(runtime, NEGATE);
    requests[0].answer(NEGATE);
    await old;
    const fresh = runtime.load(URL_OF_MODEL);
    await setImmediate();
    expect(requests).toHaveLength(2);
    requests[1].answer(RELU);
    expect(await firstOf(await fresh)).toBe(1);
  });

  test("are of the URL as it was at the call", async () => {
    const { runtime, requests } = slowRuntime();
    const url = new URL(URL_OF_MODEL);
    const loading = runtime.load(url);
    url.pathname = "/other";
    await setImmediate();
    requests[0].answer(NEGATE);
    await loading;
    expect(requests[0].url).toBe(URL_OF_MODEL);
  });
});

test("a model whose worker has died is compiled anew", async () => {
  const folder = mkdtempSync(join(tmpdir(), "tensorlane-"));
  const script = pathToFileURL(join(folder, "mortal.mjs"));
  const real = new URL("../../dist/node.worker.js", import.meta.url);
  writeFileSync(
    script,
    `import ${JSON.stringify(real)}; new BroadcastChannel("end").onmessage = () => process.exit();`,
  );
  const [runtime, end] = [createRuntime({ worker: true, threads: 1 }), new BroadcastChannel("end")];
  configure({ locateFile: (name) => (name === "node.worker.js" ? script : undefined) });
  try {
    const doomed = await runtime.load(NEGATE);
    end.postMessage("now");
    await failure("backend-failed", async () => {
      for (;;) await doomed.run(ONES);
    });
    const model = await runtime.load(NEGATE);
    expect(await firstOf(model)).toBe(-1);
    expect(runtime.metrics()).toMatchObject({ hits: 0, misses: 2, entries: 1 });
    await Promise.all([doomed.dispose(), model.dispose(), runtime.dispose()]);
  } finally {
    configure({ locateFile: undefined });
    end.close();
    rmSync(folder, { recursive: true });
  }
});
