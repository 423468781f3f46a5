// Contexts, tensors and graphs of "tensorlane/webnn", against the specification's steps.

import { afterEach, beforeEach, describe, expect, test } from "@jest/globals";
import { setTimeout } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { loadModel } from "tensorlane";
import { install, ml, MLGraphBuilder } from "tensorlane/webnn";
import { statisticsOf } from "../support/expectations.js";
import { NEGATE } from "../support/tflite.js";

const PAIR = { dataType: "float32", shape: [2] };
let context;
beforeEach(async () => {
  context = await ml.createContext();
});
afterEach(() => context.destroy());

/** The name of what `work` throws, or with "later" that of its promise's rejection. */
async function errorOf(work) {
  try {
    return await Promise.resolve(work()).then(
      () => "none",
      ({ name }) => `${name} later`,
    );
  } catch ({ name }) {
    return name;
  }
}

const createPair = (owner = context) => owner.createTensor({ ...PAIR, readable: true, writable: true });
const read = async (tensor) => [...new Float32Array(await context.readTensor(tensor))];

function negation(owner = context) {
  const builder = new MLGraphBuilder(owner);
  builder.input("unused", PAIR);
  return builder.build({ y: builder.neg(builder.input("x", PAIR)) });
}

test("writes, dispatches and reads take place in order", async () => {
  const [graph, x, y] = [await negation(), await createPair(), await createPair()];
  const reads = [read(y)];
  const data = Float32Array.of(1, 2);
  context.writeTensor(x, data);
  data.fill(9);
  context.dispatch(graph, { x }, { y });
  reads.push(read(y));
  context.writeTensor(y, new Uint8Array(Float32Array.of(0, 5, 6).buffer, 4));
  context.dispatch(graph, { x: y }, { y: x });
  expect(await context.readTensor(x, data)).toBeUndefined();
  expect([...(await Promise.all(reads)), [...data]]).toEqual([
    [0, 0],
    [-1, -2],
    [-5, -6],
  ]);
});

test("two outputs of one operand do not share their data", async () => {
  const builder = new MLGraphBuilder(context);
  const same = builder.identity(builder.input("x", PAIR));
  const [graph, x, a, b] = [
    await builder.build({ a: same, b: same }),
    await createPair(),
    await createPair(),
    await createPair(),
  ];
  context.writeTensor(x, Float32Array.of(1, 2));
  context.dispatch(graph, { x }, { a, b });
  for (const tensor of [x, a]) context.writeTensor(tensor, new ArrayBuffer(8));
  expect(await read(b)).toEqual([1, 2]);
});

test("a tensor takes a view of any type, and can be read into a longer one", async () => {
  const [tensor, target] = [await createPair(), new Float32Array(3).fill(7)];
  context.writeTensor(tensor, Uint32Array.of(0x3f800000, 0x40000000));
  await context.readTensor(tensor, new DataView(target.buffer));
  expect([...target]).toEqual([1, 2, 7]);
});

test("a constant tensor may be destroyed once its graph is built, and not before", async () => {
  const tensor = await context.createConstantTensor(PAIR, Float32Array.of(3, 4));
  expect([tensor.constant, tensor.readable, tensor.writable, tensor.shape]).toEqual([true, false, false, [2]]);
  const [early, late] = [new MLGraphBuilder(context), new MLGraphBuilder(context)];
  const [first, second] = [early, late].map((builder) => builder.neg(builder.constant(tensor)));
  const [graph, y] = [await early.build({ y: first }), await createPair()];
  expect(await errorOf(async () => context.dispatch(await negation(), { x: tensor }, { y }))).toBe("TypeError later");
  tensor.destroy();
  expect(await errorOf(() => late.build({ y: second }))).toBe("TypeError later");
  expect(await errorOf(() => late.constant(y))).toBe("TypeError");
  context.dispatch(graph, {}, { y });
  expect(await read(y)).toEqual([-3, -4]);
});

test("each misuse has the specification's error, thrown or rejected as it says", async () => {
  const other = await ml.createContext({ threads: 1 });
  const [graph, x, y, foreign, foreignGraph] = [
    await negation(),
    await createPair(),
    await createPair(),
    await createPair(other),
    await negation(other),
  ];
  const [closed, long] = [await context.createTensor(PAIR), await context.createTensor({ ...PAIR, shape: [3] })];
  const builder = new MLGraphBuilder(context);
  const input = builder.input("x", PAIR);
  const thrown = [
    () => new MLGraphBuilder({}),
    () => new x.constructor(),
    () => builder.input("x", PAIR),
    () => builder.input("", PAIR),
    () => builder.input("z", { dataType: "float64", shape: [1] }),
    () => builder.input("z", { dataType: "float32", shape: [2, 0] }),
    () => builder.input("z", { dataType: "float32", shape: Array(9).fill(1) }),
    () => builder.input("z", { dataType: "float32", dimensions: [1] }),
    () => builder.constant(PAIR, new Float32Array(3)),
    () => builder.constant(PAIR, new Int32Array(2)),
    () => new MLGraphBuilder(context).abs(input),
    () => context.writeTensor(closed, new Float32Array(2)),
    () => context.writeTensor(foreign, new Float32Array(2)),
    () => context.writeTensor(x, new Float32Array(1)),
    ...[{}, { x: y }, { x: long }, { x: foreign }, { z: x }, { x, unused: closed }].map(
      (inputs) => () => context.dispatch(graph, inputs, { y }),
    ),
    () => context.dispatch(foreignGraph, { x }, { y }),
  ];
  const rejected = [
    () => ml.createContext({ powerPreference: "most" }),
    () => ml.createContext({ threads: 0 }),
    () => context.createTensor({ dataType: "int8", shape: [2 ** 16, 2 ** 16] }),
    () => context.createConstantTensor(PAIR, new Float32Array(1)),
    () => context.readTensor(closed),
    () => context.readTensor(x, new Float32Array(1)),
    ...[{}, { y: input }, { "": builder.abs(input) }, { y: builder.constant("float32", 1) }].map(
      (outputs) => () => builder.build(outputs),
    ),
  ];
  expect(await Promise.all(thrown.map(errorOf))).toEqual(thrown.map(() => "TypeError"));
  expect(await Promise.all(rejected.map(errorOf))).toEqual(rejected.map(() => "TypeError later"));
  expect(() => builder.reshape(input, [3], { label: "my\u202elabel" })).toThrow(/\[my\\u202elabel\].*\[2\] to \[3\]/);

  // None of that has spoiled the builder, but building does.
  await builder.build({ y: builder.abs(input) });
  expect(await errorOf(() => builder.abs(input))).toBe("InvalidStateError");
  expect(await errorOf(() => builder.build({ y: input }))).toBe("InvalidStateError later");
  graph.destroy();
  expect(await errorOf(() => context.dispatch(graph, { x }, { y }))).toBe("InvalidStateError");
  const pending = errorOf(() => context.readTensor(x));
  x.destroy();
  expect([await pending, await errorOf(() => context.readTensor(x))]).toEqual(Array(2).fill("InvalidStateError later"));
  expect(await errorOf(() => context.writeTensor(x, new Float32Array(2)))).toBe("InvalidStateError");
  other.destroy();
});

test("destroying a context ends its work and frees its graphs", async () => {
  const probe = await loadModel(NEGATE, { backend: "reference" });
  const heap = () => statisticsOf(probe).heap;
  const before = heap();
  const builder = new MLGraphBuilder(context);
  const large = { dataType: "float32", shape: [1 << 18] };
  await builder.build({
    y: builder.add(builder.input("x", large), builder.constant(large, new Float32Array(1 << 18))),
  });
  expect(heap()).toBeGreaterThan(before + 1e6);
  const tensor = await createPair();
  const pending = [negation, createPair, () => context.readTensor(tensor)].map(errorOf);
  context.destroy();
  expect(await Promise.all(pending)).toEqual(Array(3).fill("InvalidStateError later"));
  expect(await context.lost).toEqual({ message: expect.stringContaining("destroy") });
  expect(await errorOf(() => new MLGraphBuilder(context))).toBe("InvalidStateError");
  expect(() => context.writeTensor(tensor, new Float32Array(2))).toThrow("the context is lost: destroy()");
  expect(heap()).toBeLessThan(before + 1e5);
});

test("destroying a context frees the tensors that a program still holds", async () => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const size = 2 ** 28;
  const tensor = await context.createTensor({ dataType: "uint8", shape: [size] });
  const before = process.memoryUsage().arrayBuffers;
  const freed = () => before - process.memoryUsage().arrayBuffers;
  context.destroy();
  for (let tries = 0; tries < 100 && freed() < size / 2; tries++) await setTimeout(10, collect());
  expect(freed()).toBeGreaterThanOrEqual(size / 2);
  expect(tensor.shape).toEqual([size]);
});

test("dispatch reads its arguments before it looks at the graph", async () => {
  const [graph, x, y] = [await negation(), await createPair(), await createPair()];
  const outputs = {
    get y() {
      graph.destroy();
      return y;
    },
  };
  expect(() => context.dispatch(graph, { x }, outputs)).toThrow("the graph has been destroyed");
});

test("a name with a lone surrogate is the same name in the builder and in dispatch", async () => {
  const builder = new MLGraphBuilder(context);
  const graph = await builder.build({ "y\ud800": builder.neg(builder.input("x\ud800", PAIR)) });
  const [x, y] = [await createPair(), await createPair()];
  context.writeTensor(x, Float32Array.of(1, 2));
  context.dispatch(graph, { "x\ud800": x }, { "y\ud800": y });
  expect(await read(y)).toEqual([-1, -2]);
});

test("opSupportLimits tells of every method, and the builder keeps to it", () => {
  const { preferredInputLayout, maxTensorByteLength, input, constant, output, ...methods } = context.opSupportLimits();
  expect([preferredInputLayout, maxTensorByteLength, constant, output]).toEqual(["nhwc", 2 ** 31 - 1, input, input]);
  const builder = new MLGraphBuilder(context);
  expect(Object.keys(methods).filter((name) => typeof builder[name] === "function")).toHaveLength(95);
  const taken = input.dataTypes.filter((dataType) => {
    try {
      return builder.abs(builder.constant(dataType, 1));
    } catch {
      return false;
    }
  });
  expect(taken).toEqual(methods.abs.input.dataTypes);
});

describe("install", () => {
  const { navigator } = globalThis;
  afterEach(() => {
    delete globalThis.navigator?.ml;
    if (!navigator) delete globalThis.navigator;
  });

  test('makes the API global, and "auto" does not take the detour', async () => {
    expect(await install()).toBe(true);
    expect(await install()).toBe(true);
    expect([globalThis.navigator.ml, globalThis.MLGraphBuilder]).toEqual([ml, MLGraphBuilder]);
    expect(await createPair()).toBeInstanceOf(globalThis.MLTensor);
    for (const [backend, expected] of [
      ["auto", "wasm"],
      ["webnn", "webnn"],
    ])
      expect((await loadModel(NEGATE, { backend })).placement.backend).toBe(expected);
  });
});
