// What models hold on real WebNN stays level, however long a page lives.
import { readFile } from "node:fs/promises";
import { describe, expect, test } from "@jest/globals";
import { launchWebnnChromium } from "../support/browser.js";
import { keepLedger } from "../support/ledger.js";
import { usePages } from "../support/pages.js";
import { elementwise, NEGATE, Op, writeModel } from "../support/tflite.js";

const FLOAT64 = 10;
const WEIGHTS = 2 ** 18;
const WORKER = "/dist/browser.worker.js";
const ROUTES = {
  [WORKER]: `(${keepLedger})();\n${await readFile(new URL(`../..${WORKER}`, import.meta.url), "utf8")}`,
  "/cut": NEGATE.subarray(0, 100),
  "/wide": writeModel(elementwise(Op.NEG, ["x"], { dtype: FLOAT64, shape: [1] })),
  "/free": writeModel(elementwise(Op.NEG, ["x"], { shape: [-1] })),
  "/weighty": writeModel({
    tensors: ["x", "w", "y"].map((name) => ({
      name,
      shape: [WEIGHTS],
      data: name === "w" && new Float32Array(WEIGHTS),
    })),
    inputs: [0],
    outputs: [2],
    operators: [{ op: Op.ADD, inputs: [0, 1], outputs: [2] }],
  }),
  // Its output is the one tensor that `refuseOutput` denies.
  "/denied": writeModel(elementwise(Op.NEG, ["x"], { shape: [13] })),
};
const open = usePages(launchWebnnChromium);

/** Makes a load fail at its last step, with a graph and a tensor to free, as a device that is full would. */
function refuseOutput() {
  const { prototype } = globalThis.MLContext;
  const { createTensor } = prototype;
  prototype.createTensor = function (descriptor) {
    const isDenied = descriptor.readable && descriptor.shape[0] === 13;
    return isDenied ? Promise.reject(new DOMException("full", "UnknownError")) : createTensor.call(this, descriptor);
  };
}

/** Gives the page `load(path)`, which downloads a file once, and `negates(model)`. */
async function equip(options) {
  const { loadModel } = await import("tensorlane");
  const files = {};
  globalThis.load = async (path) => loadModel((files[path] ??= await (await fetch(path)).arrayBuffer()), options);
  globalThis.negates = async (model, value = 1, length = 4) => {
    const { y } = await model.run(new Float32Array(length).fill(value));
    if (y.data.at(-1) !== -value || model.placement.backend !== "webnn")
      throw new Error(`${model.placement.backend} gave ${y.data} for ${value}`);
  };
}

async function openEquipped(worker) {
  const { page } = await open({ routes: { ...ROUTES } });
  await page.evaluate(keepLedger);
  await page.evaluate(equip, { backend: "webnn", threads: 1, worker });
  return page;
}

const ledgerOf = (owner) => owner.evaluate(() => globalThis.ledger());

/** Collects garbage until `read` gives what is expected, or for a few seconds. */
async function expectCollected(page, read, expected) {
  for (let tries = 0; tries < 100 && JSON.stringify(await read()) !== JSON.stringify(expected); tries++) {
    await page.requestGC();
    await page.waitForTimeout(20);
  }
  expect(await read()).toEqual(expected);
}

describe.each([false, true])("with worker: %j", (worker) => {
  const holding = (contexts, graphs = contexts) => ({ contexts, graphs, tensors: 2 * graphs, workers: 0 });

  /** A page with one model, the witness, which keeps the worker alive and tells what wasm has in use. */
  async function openWitnessed() {
    const page = await openEquipped(worker);
    await page.evaluate(async () => (globalThis.witness = await globalThis.load("/negate.tflite")));
    const owner = worker ? page.workers()[0] : page;
    const measure = async () => ({
      heap: await page.evaluate(async () => (await globalThis.witness[Symbol.for("tensorlane.statistics")]()).heap),
      ...(await ledgerOf(owner)),
    });
    return { page, owner, measure };
  }

  test("10,000 runs, 1,000 loads and 1,000 failed ones leave nothing behind", async () => {
    const { page, owner, measure } = await openWitnessed();
    await owner.evaluate(refuseOutput);
    async function play(rounds) {
      const { load, negates, witness } = globalThis;
      const failures = {};
      let next = 0;
      async function lane() {
        for (let round; (round = next++) < rounds;) {
          for (let run = 0; run < 10; run++) await negates(witness, 1 + round + run);
          const model = await load("/negate.tflite");
          await negates(model);
          await model.dispose();
          // They fail before there is a context, before there is a graph, and after both.
          const { code } = await load(["/cut", "/wide", "/cut", "/denied"][round % 4]).catch((error) => error);
          failures[code] = (failures[code] ?? 0) + 1;
        }
      }
      // Much of a round is waiting for the browser, so several overlap.
      await Promise.all(Array.from({ length: 8 }, lane));
      return failures;
    }
    await page.evaluate(play, 8);
    const before = await measure();
    expect(await page.evaluate(play, 1000)).toEqual({
      "invalid-model": 500,
      "unsupported-operator": 250,
      "backend-failed": 250,
    });
    const after = await measure();
    const made = Object.entries(after.made).map(([kind, count]) => [kind, count - before.made[kind]]);
    expect(Object.fromEntries(made)).toEqual({ contexts: 1500, graphs: 1250, tensors: 2250, workers: 0 });
    expect([before.live, after.live]).toEqual([holding(1), holding(1)]);
    expect(after.memory / before.memory).toBe(1);
    // Less than a byte a round: the least that can leak is eight.
    expect(after.heap - before.heap).toBeLessThan(1000);
    expect([(await ledgerOf(page)).made.workers, page.workers().length]).toEqual([Number(worker), Number(worker)]);
  }, 300_000);

  test("a model keeps the graphs of its last 16 shapes", async () => {
    const { page, measure } = await openWitnessed();
    await page.evaluate(async () => {
      globalThis.model = await globalThis.load("/free");
      for (let length = 1; length <= 40; length++) await globalThis.negates(globalThis.model, 1, length);
    });
    expect(await measure()).toMatchObject({ made: { graphs: 1 + 40 }, live: holding(2, 1 + 16) });
  });

  test("a model that is dropped is freed when it is collected, but not what its fork needs", async () => {
    const { page, measure } = await openWitnessed();
    await page.evaluate(async () => {
      globalThis.held = [await globalThis.load("/negate.tflite")];
      globalThis.fork = await globalThis.held[0].fork();
    });
    const before = await measure();
    await page.evaluate(async (length) => {
      while (globalThis.held.length <= 8) globalThis.held.push(await globalThis.load("/weighty"));
      for (const model of globalThis.held.slice(1)) await model.run(new Float32Array(length));
    }, WEIGHTS);
    const held = await measure();
    expect(held.live).toEqual(holding(2 + 8));
    expect(held.heap - before.heap).toBeGreaterThan(8 * 4 * WEIGHTS);

    await page.evaluate(() => delete globalThis.held);
    await expectCollected(page, async () => (await measure()).live, holding(2));
    expect((await measure()).heap - before.heap).toBeLessThan(WEIGHTS);
    await page.evaluate(() => globalThis.negates(globalThis.fork));
  });
});

test("a worker ends with its last model, whether that is disposed of, fails to load or is collected", async () => {
  const page = await openEquipped(true);
  await page.evaluate(async () => {
    await (await globalThis.load("/negate.tflite")).dispose();
    await globalThis.load("/wide").catch(() => undefined);
    globalThis.held = await globalThis.load("/negate.tflite");
  });
  expect(await ledgerOf(page)).toMatchObject({ made: { workers: 3 }, live: { workers: 1 } });
  await page.evaluate(() => delete globalThis.held);
  await expectCollected(page, async () => [(await ledgerOf(page)).live.workers, page.workers().length], [0, 0]);
});

test("a context that stops answering is destroyed, and its run fails", async () => {
  const { page } = await open();
  await page.evaluate(keepLedger);
  await page.clock.install();
  await page.evaluate(async () => {
    globalThis.model = await (await import("tensorlane")).loadModel("/negate.tflite", { backend: "webnn" });
    await new Promise((isAsked) => {
      globalThis.MLContext.prototype.readTensor = () => new Promise(() => isAsked());
      globalThis.running = globalThis.model.run(Float32Array.of(1, 2, 3, 4)).catch(({ code }) => code);
    });
  });
  expect((await ledgerOf(page)).live.contexts).toBe(1);
  await page.clock.runFor(120_000);
  expect(await page.evaluate(() => globalThis.running)).toBe("backend-failed");
  expect((await ledgerOf(page)).live.contexts).toBe(0);
});
