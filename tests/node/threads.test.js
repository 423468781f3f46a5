// Wasm memory grows, and passes 2 GiB, while other threads have it too.
import { describe, expect, jest, test } from "@jest/globals";
import { setImmediate } from "node:timers/promises";
import { statisticsOf, withModel } from "../support/expectations.js";
import { activation, convolution, randomTensor, stack } from "../support/layers.js";
import { seeded } from "../support/random.js";
import { elementwise, Op, writeModel } from "../support/tflite.js";

const [MIB, GIB] = [2 ** 20, 2 ** 30];
const MAX_POOL_2D = 17;

/** Our own kernels and one of XNNPACK's, each with enough work to share. */
function network() {
  const random = seeded(0);
  const x = activation(random, "float32", [1, 48, 48, 8]);
  const wide = convolution(random, x, { size: [3, 3], channels: 32 });
  const filter = convolution(random, wide.y, { size: [3, 3], channels: 32, depthwise: true });
  const fields = [{ byte: 0 }, ...[1, 1, 3, 3].map((int) => ({ int }))];
  const pool = { op: MAX_POOL_2D, options: { tag: 5, fields }, operands: [], y: filter.y };
  return { file: stack(x, [wide, filter, pool]), data: randomTensor(random, x.dtype, x.shape).data };
}

const NETWORK = network();
const answerOf = async (model) => Buffer.from((await model.run(NETWORK.data)).y.data.buffer);

/** Checked against the reference, which rounds in another way. */
async function firstAnswerOf(model) {
  const { y } = await withModel(NETWORK.file, { backend: "reference" }, (exact) => exact.run(NETWORK.data));
  const answer = await answerOf(model);
  expect(new Float32Array(answer.buffer).findIndex((value, i) => !(Math.abs(value - y.data[i]) < 1e-4))).toBe(-1);
  return answer;
}

/** Loads and runs a model that averages each row of a matrix of so many bytes. A row is filled with its own number. */
async function expectRowNumbers(load, bytes) {
  const [rows, columns] = [bytes / 4096, 1024];
  const file = writeModel({
    tensors: [
      { name: "x", shape: [1, columns] },
      { name: "numbers", shape: [rows, 1], data: Float32Array.from({ length: rows }, (_, row) => row) },
      { name: "ones", shape: [columns], data: new Float32Array(columns).fill(1) },
      { name: "weights", shape: [rows, columns] },
      { name: "y", shape: [1, rows] },
    ],
    inputs: [0],
    outputs: [4],
    operators: [
      { op: Op.MUL, inputs: [1, 2], outputs: [3] },
      { op: Op.FULLY_CONNECTED, inputs: [0, 3, -1], outputs: [4] },
    ],
  });
  // The file is as large, so that the memory also grows just before JavaScript writes to it.
  const { y } = await (await load(Buffer.concat([file], bytes))).run(new Float32Array(columns).fill(1 / columns));
  expect([y.data.length, y.data.findIndex((value, row) => value !== row)]).toEqual([rows, -1]);
}

/** A file of 1 GiB. Its model has a free size, so the file stays in wasm memory. */
const BALLAST = Buffer.concat([writeModel(elementwise(Op.NEG, ["x"], { shape: [-1] }))], GIB);

describe.each([{ worker: false }, { worker: true }])("with %j", ({ worker }) => {
  const options = { backend: "wasm", threads: 3, worker };
  const heapOf = async (model) => (await statisticsOf(model)).heap;

  /** Hands `use` a function that loads models into a new wasm memory. They are all kept until it is done. */
  async function withLoader(use) {
    jest.resetModules();
    const { loadModel } = await import("tensorlane");
    const models = [];
    try {
      await use(async (file, more) => models[models.push(await loadModel(file, { ...options, ...more })) - 1]);
    } finally {
      for (const model of models) await model.dispose();
    }
  }

  test("loading large models while another runs changes no answer", () =>
    withLoader(async (load) => {
      const running = await load(NETWORK.file);
      expect(running.placement.threads).toBe(3);
      const [expected, before] = [await firstAnswerOf(running), await heapOf(running)];
      const answers = [];
      let isLoading = true;
      async function keepRunning() {
        while (isLoading) answers.push(await setImmediate(await answerOf(running)));
      }
      async function loadAll() {
        // Each is larger than all that came before, so the memory must grow.
        for (const size of [MIB, 4 * MIB, 16 * MIB]) {
          await expectRowNumbers(load, size);
          await setImmediate();
        }
      }
      await Promise.all([keepRunning(), loadAll().finally(() => (isLoading = false))]);
      answers.push(await answerOf(running));
      // That is their packed weights. Their files have been freed.
      expect((await heapOf(running)) - before).toBeGreaterThan(21 * MIB);
      expect(answers.length).toBeGreaterThan(3);
      expect(answers.findIndex((answer) => !answer.equals(expected))).toBe(-1);
    }));

  test("models and threads work at addresses above 2 GiB", () =>
    withLoader(async (load) => {
      await load(BALLAST, { threads: 1 });
      expect(await heapOf(await load(BALLAST, { threads: 1 }))).toBeGreaterThan(2 * GIB);
      const late = await load(NETWORK.file);
      expect(late.placement.threads).toBe(3);
      await firstAnswerOf(late);
      await expectRowNumbers(load, 4 * MIB);
      await expect(load(writeModel(elementwise("Unheard", ["x"])))).rejects.toMatchObject({
        code: "unsupported-operator",
        message: expect.stringContaining("Unheard"),
      });
    }));
});
