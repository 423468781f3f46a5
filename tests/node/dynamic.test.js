// Models with state, loops, or sizes that vary.
import { describe, expect, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import { failure, statisticsOf, withModel } from "../support/expectations.js";
import { Op, RUNNING_SUM, writeModel } from "../support/tflite.js";

const totals = async (model, ...values) => [...(await model.run(Float32Array.from(values))).y.data];

describe.each(["wasm", "reference"])("on %s", (backend) => {
  test("state lasts from run to run, and a reset takes its turn among them", () =>
    withModel(RUNNING_SUM, { backend }, async (model) => {
      const answers = await Promise.all([totals(model, 1, 2), totals(model, 4), model.reset(), totals(model, 8)]);
      expect(answers).toEqual([[1, 3], [7], undefined, [8]]);
    }));

  test("a fork has a state of its own, and outlives its model", async () => {
    const model = await loadModel(RUNNING_SUM, { backend });
    await totals(model, 100);
    const fork = await model.fork();
    expect([await totals(fork, 1), await totals(model, 1)]).toEqual([[1], [101]]);
    await model.dispose();
    expect(await totals(fork, 2)).toEqual([3]);
    await failure("disposed", () => model.fork());
    await failure("disposed", () => model.reset());
    await fork.dispose();
  });

  test("a loop of 1,000 iterations lowers its body once, and can swap what it carries", () => {
    const integer = (name, value) => ({ name, dtype: "int32", shape: [], data: value && Int32Array.of(value) });
    const carried = (suffix) => [
      integer(`i${suffix}`),
      { name: `a${suffix}`, shape: [1] },
      { name: `b${suffix}`, shape: [1] },
    ];
    const loop = {
      op: Op.WHILE,
      inputs: [0, 1, 2],
      outputs: [3, 4, 5],
      options: { tag: 93, fields: [{ int: 1 }, { int: 2 }] },
    };
    const step = (op, operand, result, outputs) => ({
      tensors: [...carried(""), operand, result],
      inputs: [0, 1, 2],
      outputs,
      operators: [{ op, inputs: [0, 3], outputs: [4] }],
    });
    const file = writeModel(
      { tensors: [...carried(""), ...carried("_end")], inputs: [0, 1, 2], outputs: [3, 4, 5], operators: [loop] },
      step(Op.LESS, integer("limit", 1001), { name: "more", dtype: "bool", shape: [] }, [4]),
      step(Op.ADD, integer("one", 1), integer("next"), [4, 2, 1]),
    );
    return withModel(file, { backend }, async (model) => {
      const outputs = await model.run([Int32Array.of(0), Float32Array.of(5), Float32Array.of(7)]);
      expect(Object.values(outputs).map(({ data }) => data[0])).toEqual([1001, 7, 5]);
      // The function around the loop, its condition and its body.
      expect(statisticsOf(model).stages).toBe(3);
    });
  });
});

test("200 input lengths leave memory level, and pack no weight twice", () => {
  const file = writeModel({
    tensors: [
      { name: "x", shape: [-1, 256] },
      { name: "weights", shape: [256, 256], data: new Float32Array(256 * 256).fill(0.5) },
      { name: "y", shape: [-1, 256] },
    ],
    inputs: [0],
    outputs: [2],
    operators: [{ op: Op.FULLY_CONNECTED, inputs: [0, 1, -1], outputs: [2] }],
  });
  return withModel(file, { backend: "wasm", threads: 1 }, (model) => {
    const heaps = [];
    for (let rows = 220; rows > 0; rows--) {
      expect(model.runSync(new Float32Array(256 * rows).fill(rows)).y.data.at(-1)).toBe(128 * rows);
      heaps.push(statisticsOf(model).heap);
    }
    // The cache of stages is full after the first 16.
    expect(Math.max(...heaps.slice(20)) - heaps[20]).toBeLessThan(4096);
    expect(statisticsOf(model).packings).toBe(1);
  });
});
