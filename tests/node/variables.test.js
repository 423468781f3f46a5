// A row is written into a variable in place, and nothing that shares the variable's memory can tell.
import { describe, expect, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import { inNewProcess } from "../support/memory/child.js";
import { tableWriter, writeInputs } from "../support/memory/variables.js";
import { seeded } from "../support/random.js";

const [SIZE, ROW] = [2000, 3];
const FILE = tableWriter(SIZE, ROW);
const listsOf = (outputs) => Object.fromEntries(Object.entries(outputs).map(([name, { data }]) => [name, [...data]]));
const stateOf = async (model) => listsOf(await model.run({}, { signature: "read" }));
const firstState = () => ({ table: Array(SIZE).fill(1), backup: [0] });

/** Does what a signature does, with copies. It gives the outputs and the next state. */
function simulate({ table: old, backup }, signature, row, at, index, end) {
  const put = (table, values, start) => table.toSpliced(Math.min(Math.max(start, 0), SIZE - ROW), ROW, ...values);
  const doubled = row.map((value) => 2 * value);
  let table = put(old, row, at);
  if (signature === "twice") table = put(table, doubled, end);
  if (["loop", "carry", "back"].includes(signature)) table = old;
  if (["loop", "carry"].includes(signature)) for (let start = at; start < end; start++) table = put(table, row, start);
  const outputs = {
    y: [(signature === "pickOld" ? old : table)[index]],
    ...(signature === "giveBoth" && { old, table }),
    ...(signature === "loop" && { old: [old[at]] }),
  };
  return [outputs, { table: signature === "preview" ? old : table, backup: signature === "back" ? old : backup }];
}

test.each(["wasm", "reference"])("on %s, random runs, failures, resets and forks act as on copies", async (backend) => {
  const random = seeded(14);
  const upTo = (count) => random.int(0, count - 1);
  const models = [await loadModel(FILE, { backend })];
  models.push(await models[0].fork());
  const states = [firstState(), firstState()];
  for (let turn = 0; turn < 400; turn++) {
    const which = upTo(2);
    const model = models[which];
    const signature = random.pick("write", "write", "twice", "pickOld", "giveBoth", "preview", "loop", "carry", "back");
    // The positions are few, so that writes overlap and the picks see them.
    const [row, at] = [[turn, turn + 1, turn + 2], random.pick(upTo(20), upTo(20), SIZE - 1)];
    const [index, end] = [upTo(4) ? upTo(20) : SIZE, at + upTo(30)];
    const running = model.run(writeInputs(row, at, index, end), { signature });
    if (index === SIZE) {
      await expect(running).rejects.toMatchObject({ code: "invalid-input" });
    } else {
      const [outputs, state] = simulate(states[which], signature, row, at, index, end);
      expect([turn, signature, JSON.stringify(listsOf(await running), ["y", "old", "table"])]).toEqual([
        turn,
        signature,
        JSON.stringify(outputs, ["y", "old", "table"]),
      ]);
      states[which] = state;
    }
    if (upTo(40) === 0) {
      await model.reset();
      states[which] = firstState();
    }
    if (upTo(3) === 0)
      expect(JSON.stringify(await stateOf(model), ["table", "backup"])).toBe(JSON.stringify(states[which]));
  }
  await Promise.all(models.map((model) => model.dispose()));
});

test("taking a run back does not change the data that a stage was compiled for", async () => {
  const model = await loadModel(tableWriter(4, 1), { backend: "wasm" });
  const shape = (size, index) => model.run(writeInputs([size], 0, index), { signature: "shape" });
  await model.run(writeInputs([3], 1, 0));
  await expect(shape(2, 99)).rejects.toMatchObject({ code: "invalid-input" });
  expect((await shape(1, 0)).shaped.shape).toEqual([1, 3, 1, 1]);
  await model.dispose();
});

describe("in a worker", () => {
  const withWritten = async (use) => {
    const model = await loadModel(FILE, { worker: true });
    await model.run(writeInputs([5, 6, 7], 0, 0));
    const before = await stateOf(model);
    await use(model);
    expect(await stateOf(model)).toEqual(before);
    await model.dispose();
  };

  test("a run that ends before it hears of its abort is undone", () =>
    withWritten(async (model) => {
      const controller = new AbortController();
      const running = model.run(writeInputs([8, 8, 8], 1, 0), { signal: controller.signal });
      for (let i = 0; i < 50; i++) await undefined;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
      controller.abort();
      await expect(running).rejects.toMatchObject({ name: "AbortError" });
    }));

  test("an abort within a loop of writes leaves the state as it was", () =>
    withWritten(async (model) => {
      const options = { signature: "loop", signal: AbortSignal.timeout(30) };
      await expect(model.run(writeInputs([8, 8, 8], 0, 0, 1e6), options)).rejects.toMatchObject({
        name: "TimeoutError",
      });
    }));
});

test.each([
  ["of one size", false],
  ["that grow", true],
])(
  "a variable that fills most of the memory takes rows %s, from a run that fails too",
  async (_, grows) => {
    const { result } = await inNewProcess("writeRows", 160e6, { isSmallDevice: true, grows });
    expect(result).toMatchObject({ written: 7, failure: "invalid-input", restored: 7 });
  },
  60_000,
);
