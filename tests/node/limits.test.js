import { describe, expect, test } from "@jest/globals";
import { setTimeout } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { loadModel } from "tensorlane";
import { checkTosa } from "tensorlane/tosa";
import { expectLoadsAndNegates, failure, statisticsOf, withModel } from "../support/expectations.js";
import { CHAIN, elementwise, NEGATE, Op, writeModel } from "../support/tflite.js";

const X = Float32Array.of(1, -2, 3, 4);

/** A subgraph like `elementwise`'s, which applies the operator so many times. */
function repeated(count, operator) {
  return {
    tensors: Array.from({ length: count + 1 }, (_, index) => ({ name: `t${index}`, shape: [2, 2] })),
    inputs: [0],
    outputs: [count],
    operators: Array.from({ length: count }, (_, index) => ({ ...operator, inputs: [index], outputs: [index + 1] })),
  };
}

/** Counts `i` up to `end` in steps of `step`. */
function counter(step) {
  const integer = (name, data) => ({ name, dtype: "int32", shape: [], data });
  const graph = (third, result, operator, outputs) => ({
    tensors: [integer("i"), integer("end"), third, result],
    inputs: [0, 1],
    outputs,
    operators: [operator],
  });
  const options = { tag: 93, fields: [{ int: 1 }, { int: 2 }] };
  const goesOn = { name: "goesOn", dtype: "bool", shape: [] };
  return writeModel(
    graph(integer("total"), integer("same"), { op: Op.WHILE, inputs: [0, 1], outputs: [2, 3], options }, [2]),
    graph(integer("unused"), goesOn, { op: Op.LESS, inputs: [0, 1], outputs: [3] }, [3]),
    graph(integer("step", Int32Array.of(step)), integer("next"), { op: Op.ADD, inputs: [0, 2], outputs: [3] }, [3, 1]),
  );
}

const countTo = (model, end, options) => model.run([Int32Array.of(0), Int32Array.of(end)], options);

describe("loops", () => {
  test("an endless one is an error, after which the model runs again", () =>
    withModel(counter(0), {}, async (model) => {
      expect(await failure("limit-exceeded", () => countTo(model, 1))).toMatch(/WHILE.*1048576 iterations/);
      expect([...(await countTo(model, 0)).total.data]).toEqual([0]);
    }));

  test("each run has the whole limit", () =>
    withModel(counter(1), {}, async (model) => {
      for (const end of [600_000, 600_001]) expect([...(await countTo(model, end)).total.data]).toEqual([end]);
    }));

  test("an endless one in a worker can be aborted, and the worker's other models go on", () =>
    withModel(counter(0), { worker: true }, async (model) => {
      await expect(countTo(model, 1, { signal: AbortSignal.timeout(20) })).rejects.toMatchObject({
        name: "TimeoutError",
      });
      await expectLoadsAndNegates(NEGATE, { worker: true });
    }));
});

describe("operators", () => {
  const twice = (callee) =>
    repeated(2, { op: Op.STABLEHLO_COMPOSITE, options: { tag: 21, fields: ["", { int: callee }] } });
  const doubling = (depth) =>
    writeModel(...Array.from({ length: depth }, (_, index) => twice(index + 1)), elementwise(Op.NEG, ["x"]));

  test("20,000 run", async () => {
    const [y] = Object.values(
      await withModel(writeModel(repeated(20_000, { op: Op.NEG })), {}, (model) => model.run(X)),
    );
    expect([...y.data]).toEqual([...X]);
  });

  test("those of a subgraph count each time that it is used", async () => {
    expect([...(await withModel(doubling(8), {}, (model) => model.run(X))).t2.data]).toEqual([...X]);
    expect(await failure("limit-exceeded", () => loadModel(doubling(30)))).toMatch(/131072 operators/);
    expect(await failure("limit-exceeded", () => checkTosa(doubling(30)))).toMatch(/131072 operators/);
    await expectLoadsAndNegates();
  });

  test("a subgraph that calls itself is refused", async () => {
    expect(await failure("limit-exceeded", () => loadModel(writeModel(twice(0))))).toMatch(/32 deep/);
  });
});

test("running out of memory is an error that other models survive", () =>
  withModel(NEGATE, {}, async (healthy) => {
    // Three outputs of 1.5 GiB, from two small inputs.
    const [rows, columns] = [2 ** 14, 3 * 2 ** 13];
    const results = ["p", "q", "r"].map((name) => ({ name, shape: [rows, columns] }));
    const greedy = writeModel({
      tensors: [{ name: "a", shape: [rows, 1] }, { name: "b", shape: [1, columns] }, ...results],
      inputs: [0, 1],
      outputs: [2, 3, 4],
      operators: [Op.ADD, Op.MUL, Op.PRELU].map((op, index) => ({ op, inputs: [0, 1], outputs: [2 + index] })),
    });
    const run = (model) => model.run([new Float32Array(rows), new Float32Array(columns)]);
    await failure("out-of-memory", () => withModel(greedy, {}, run));
    expect([...(await healthy.run(X)).y.data]).toEqual([-1, 2, -3, -4]);
  }));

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

  test("a model that is dropped is freed when it is collected, but not its fork", () =>
    withModel(NEGATE, options, async (witness) => {
      setFlagsFromString("--expose-gc");
      const collect = runInNewContext("gc");
      const heap = async () => (await statisticsOf(witness)).heap;
      const fork = await (await loadModel(NEGATE, options)).fork();
      const before = await heap();
      const held = [];
      while (held.length < 8) held.push(await loadModel(weighty, options));
      expect((await heap()) - before).toBeGreaterThan(held.length * 4 * SIZE);
      held.length = 0;
      for (let tries = 0; tries < 100 && (await heap()) - before >= SIZE; tries++) await setTimeout(10, collect());
      expect((await heap()) - before).toBeLessThan(SIZE);
      expect([...(await fork.run(X)).y.data]).toEqual([-1, 2, -3, -4]);
      await fork.dispose();
    }));
});
