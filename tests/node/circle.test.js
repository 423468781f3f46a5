import { readFile } from "node:fs/promises";
import { describe, expect, test } from "@jest/globals";
import { inspectModel, loadModel } from "tensorlane";
import { judge, readCases } from "../support/cases.js";
import { workspace } from "../support/cli.js";
import { asCircle, writeModel } from "../support/tflite.js";

const read = async (name) => readCases(await readFile(new URL(`../fixtures/${name}.json.gz`, import.meta.url)));
const [cases, refused, tflite] = await Promise.all(["circle", "circle-refused", "operators"].map(read));
const bytesOf = ({ model }) => Buffer.from(model, "base64");
const named = (start) => cases.find(({ name }) => name.startsWith(start));
const rows = (list) => list.map((each) => [each.name, each]);

describe.each(["wasm", "reference"])("%s", (backend) => {
  test.each(rows(cases))("agrees with onert or PyTorch on %s", async (_name, testCase) => {
    expect(await judge(testCase, (bytes) => loadModel(bytes, { backend }))).toEqual([]);
  });
});

test("TFLite's operators mean the same in a Circle file", async () => {
  const problems = [];
  // The formats differ on these types.
  for (const testCase of tflite.filter(({ name }) => !/int4|int16|float32 x uint8/.test(name))) {
    const load = (bytes) => loadModel(asCircle(bytes), { backend: "reference" });
    const found = await judge(testCase, load).catch((error) => [error.message]);
    problems.push(...found.map((problem) => `${testCase.name}: ${problem}`));
  }
  expect(problems).toEqual([]);
});

test.each(rows(refused))("%s is refused by name, and inspectModel lists it", async (name, testCase) => {
  const naming = expect.stringContaining(name);
  await expect(loadModel(bytesOf(testCase))).rejects.toMatchObject({ code: "unsupported-operator", message: naming });
  expect((await inspectModel(bytesOf(testCase))).unsupported).toEqual([naming]);
});

describe("operands that do not fit are an error", () => {
  const [GRU, INSTANCE_NORM, RMS_NORM, ROPE, GGML_Q4_0] = [-5, -2, -6, -7, -2];
  const model = (op, ...operands) => {
    const inputs = operands.map((_, index) => index);
    const tensors = [...operands, [1]].map((each, index) => ({
      name: `t${index}`,
      ...(each.shape ? each : { shape: each }),
    }));
    const operators = [{ op, inputs, outputs: [operands.length] }];
    const given = inputs.filter((index) => !tensors[index].data);
    return asCircle(writeModel({ tensors, inputs: given, outputs: [operands.length], operators }));
  };
  const blocks = (shape, size) => ({ dtype: GGML_Q4_0, shape, data: new Uint8Array(size) });

  // prettier-ignore
  test.each([
    [/does not match axis/, model(RMS_NORM, [2, 4], [3])],
    [/input 1 is missing/, model(RMS_NORM, [2, 4])],
    [/RMS_NORM/, model(RMS_NORM, [], [1])],
    [/INSTANCE_NORM/, model(INSTANCE_NORM, [2, 4], [4], [4])],
    [/cannot turn/, model(ROPE, [1, 1, 1, 3], [3], [3])],
    [/cannot turn/, model(ROPE, [1, 1, 1, 4], [2], [2])],
    [/ROPE/, model(ROPE, [1, 1, 1, 4], [2, 4], [2, 4])],
    [/GRU/, model(GRU, [5, 1, 3], [12, 3], [12], [9, 4], [12], [1, 4])],
    [/GRU/, model(GRU, [5, 2, 3], [12, 3], [12], [12, 4], [12], [3, 4])],
    [/17 bytes of GGML blocks/, model(RMS_NORM, [32], blocks([32], 17))],
    [/18 bytes of GGML blocks/, model(RMS_NORM, [16], blocks([2, 16], 18))],
  ])("%#: %s", async (message, bytes) => {
    await expect(loadModel(bytes)).rejects.toMatchObject({ code: "invalid-model", message: expect.stringMatching(message) });
  });
});

test("a file that is cut off is called a Circle file", async () => {
  await expect(loadModel(bytesOf(named("tico: CNN")).subarray(0, 2000))).rejects.toThrow(/Circle file is cut off/);
});

test("damage to any byte gives an answer or a coded error", async () => {
  const codes = new Set();
  for (const start of ["GRU", "ROPE", "GATHER", "CHANNELS_FIRST input"]) {
    const whole = bytesOf(named(start));
    for (let index = 0; index < whole.length; index++) {
      const damaged = Uint8Array.from(whole);
      damaged[index] ^= index % 3 ? 1 : 255;
      const { problem } = await inspectModel(damaged).catch((error) => ({ problem: error }));
      if (problem) codes.add(problem.code);
    }
  }
  for (const code of ["limit-exceeded", "out-of-memory"]) codes.delete(code);
  expect([...codes].sort()).toEqual(["invalid-model", "unsupported-operator"]);
  expect(await judge(named("GRU"), loadModel)).toEqual([]);
});

describe("the command", () => {
  const { write, json } = workspace();

  test("inspects and runs a Circle file", async () => {
    const testCase = named("RMS_NORM");
    const floats = ({ data }) => [...new Float32Array(Uint8Array.from(Buffer.from(data, "base64")).buffer)];
    const [x, y] = [testCase.steps[0].inputs, testCase.steps[0].outputs].map((each) => floats(Object.values(each)[0]));
    write({ "norm.circle": bytesOf(testCase), "x.json": JSON.stringify(x) });
    expect((await json("inspect norm.circle")).operators).toEqual([{ name: "RMS_NORM", count: 1, supported: true }]);
    const { outputs } = await json("run norm.circle x.json");
    expect(Object.values(outputs)[0].data).toEqual(y.map((value) => expect.closeTo(value, 5)));
  });
});
