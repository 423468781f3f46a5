import { describe, expect, test } from "@jest/globals";
import { setTimeout } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { createRuntime, loadModel } from "tensorlane";
import { expectLoadsAndNegates, failure, statisticsOf, withModel } from "../support/expectations.js";
import { CHAIN, elementwise, NEGATE, Op, writeModel } from "../support/tflite.js";

const X = Float32Array.of(1, -2, 3, 4);

describe.each([{}, { worker: true }])("with %j", (options) => {
  const SIZE = 2 ** 18;
  const weighty = writeModel({
    tensors: ["x", "w", "y"].map((name) => ({ name, shape: [SIZE], data: name === "w" && new Float32Array(SIZE) })),
    inputs: [0],
    outputs: [2],
    operators: [{ op: Op.ADD, inputs: [0, 1], outputs: [2] }],
  });

  test("memory stays level over 10,000 runs, 1,000 loads and 1,000 failed ones", () =>
    withModel(CHAIN, options, async (model) => {
      const refused = writeModel(elementwise("Unheard", ["x"]));
      async function heapAfter(rounds) {
        for (let round = 0; round < rounds; round++) {
          await Promise.all(Array.from({ length: 10 }, () => model.run(X)));
          await expectLoadsAndNegates(NEGATE, options);
          await failure("unsupported-operator", () => loadModel(refused, options));
        }
        return (await statisticsOf(model)).heap;
      }
      const settled = await heapAfter(10);
      // Less than a byte a round: the least that can leak is eight.
      expect((await heapAfter(1000)) - settled).toBeLessThan(1000);
    }));

  test("a model or a runtime that is dropped is freed when it is collected, but not a fork", () =>
    withModel(NEGATE, options, async (witness) => {
      setFlagsFromString("--expose-gc");
      const collect = runInNewContext("gc");
      const heap = async () => (await statisticsOf(witness)).heap;
      const fork = await (await loadModel(NEGATE, options)).fork();
      const before = await heap();
      const held = [];
      async function loadOwned() {
        // The callback leads back to the model.
        const owner = {};
        return (owner.model = await loadModel(weighty, { ...options, onProgress: () => owner }));
      }
      while (held.length < 8) held.push(await loadOwned());
      held.push(createRuntime(options));
      await (await held[8].load(weighty)).dispose();
      expect((await heap()) - before).toBeGreaterThan(held.length * 4 * SIZE);
      held.length = 0;
      for (let tries = 0; tries < 100 && (await heap()) - before >= SIZE; tries++) await setTimeout(10, collect());
      expect((await heap()) - before).toBeLessThan(SIZE);
      expect([...(await fork.run(X)).y.data]).toEqual([-1, 2, -3, -4]);
      await fork.dispose();
    }));
});
