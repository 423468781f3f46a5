import { describe, expect, test } from "@jest/globals";
import { inspectModel, loadModel } from "tensorlane";
import { checkTosa } from "tensorlane/tosa";
import { expectLoadsAndNegates, failure, withModel } from "../support/expectations.js";
import { elementwise, NEGATE, Op, writeModel } from "../support/tflite.js";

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
    // Two outputs of almost 2 GiB, from two small inputs.
    const [rows, columns] = [2 ** 14, 2 ** 15 - 1];
    const results = ["p", "q"].map((name) => ({ name, shape: [rows, columns] }));
    const greedy = writeModel({
      tensors: [{ name: "a", shape: [rows, 1] }, { name: "b", shape: [1, columns] }, ...results],
      inputs: [0, 1],
      outputs: [2, 3],
      operators: [Op.ADD, Op.MUL].map((op, index) => ({ op, inputs: [0, 1], outputs: [2 + index] })),
    });
    const run = (model) => model.run([new Float32Array(rows), new Float32Array(columns)]);
    await failure("out-of-memory", () => withModel(greedy, {}, run));
    expect([...(await healthy.run(X)).y.data]).toEqual([-1, 2, -3, -4]);
  }));

describe("work", () => {
  const product = (inputs, outputs) => ({ op: Op.BATCH_MATMUL, inputs, outputs });

  test("a run that would take too much is refused as the model loads", async () => {
    const square = { shape: [20_000, 20_000] };
    const file = writeModel({
      tensors: [square, square],
      inputs: [0],
      outputs: [1],
      operators: [product([0, 0], [1])],
    });
    expect(await failure("limit-exceeded", () => loadModel(file))).toMatch(/a run .* 4398046511104 steps/);
  });

  test("so is arithmetic on constants that would hold up the load", async () => {
    const data = new Float32Array(2048);
    const square = { shape: [2048, 2048] };
    const file = writeModel({
      tensors: [{ shape: [2048, 1], data }, { shape: [1, 2048], data }, square, square],
      inputs: [],
      outputs: [3],
      operators: [{ op: Op.ADD, inputs: [0, 1], outputs: [2] }, product([2, 2], [3])],
    });
    expect(await failure("limit-exceeded", () => loadModel(file))).toMatch(
      /BATCH_MATMUL: the load .* 4294967296 steps/,
    );
    await expectLoadsAndNegates();
  });

  test("a constant can be transposed any number of times", async () => {
    const { tensors, operators } = repeated(20_001, { op: Op.TRANSPOSE });
    const order = tensors.push({ dtype: "int32", shape: [2], data: Int32Array.of(1, 0) }) - 1;
    tensors[0].data = X;
    for (const { inputs } of operators) inputs.push(order);
    const file = writeModel({ tensors, inputs: [], outputs: [order - 1], operators });
    expect([...(await withModel(file, {}, (model) => model.run({}))).t20001.data]).toEqual([1, 3, -2, 4]);
  });
});

describe("outputs", () => {
  const broadcast = (value, size, copies = 1) =>
    writeModel({
      tensors: [
        { shape: [1], ...value },
        { dtype: "int32", shape: [1], data: Int32Array.of(size) },
        { name: "y", dtype: value.dtype, shape: [size] },
      ],
      inputs: value.data ? [] : [0],
      outputs: Array(copies).fill(2),
      operators: [{ op: Op.BROADCAST_TO, inputs: [0, 1], outputs: [2] }],
    });

  test("a long string that is repeated takes its memory once", async () => {
    const data = new Uint8Array(12 + 2 ** 20).fill(97);
    new Uint32Array(data.buffer).set([1, 12, data.length]);
    const { y } = await withModel(broadcast({ dtype: "string", data }, 20_000), {}, (model) => model.run({}));
    expect([y.data.length, ...new Set(y.data)]).toEqual([20_000, "a".repeat(2 ** 20)]);
  });

  test("too many bytes or strings are refused as the model loads", async () => {
    expect(await failure("limit-exceeded", () => loadModel(broadcast({}, 2 ** 28, 4)))).toMatch(/4 GiB/);
    await failure("limit-exceeded", () => loadModel(broadcast({ dtype: "string" }, 2 ** 22 + 1)));
  });
});

describe("files", () => {
  test("one of 1 GiB loads and runs", async () => {
    const [size, start] = [2 ** 14, 1024];
    const head = writeModel({
      tensors: [
        { shape: [1, size] },
        { shape: [size, size], range: [start, 2 ** 30] },
        { name: "y", shape: [1, size] },
      ],
      inputs: [0],
      outputs: [2],
      operators: [{ op: Op.FULLY_CONNECTED, inputs: [0, 1], outputs: [2] }],
    });
    const file = new Uint8Array(start + 2 ** 30);
    file.set(head);
    const weights = new Float32Array(file.buffer, start);
    const ramp = Float32Array.from({ length: size }, (_, index) => index);
    for (const row of ramp) weights[row * size + size - 1 - row] = 1;
    expect((await withModel(file, {}, (model) => model.run(ramp))).y.data).toEqual(ramp.toReversed());
  });

  test("one of 2 GiB is refused before it is read", async () => {
    let pulls = 0;
    const body = new ReadableStream({ pull: () => void pulls++ }, { highWaterMark: 0 });
    const response = new Response(body, { headers: { "Content-Length": 2 ** 31 } });
    expect(await failure("limit-exceeded", () => loadModel(response))).toMatch(/2 GiB/);
    expect(pulls).toBe(0);
    const cloned = new Response("", { headers: { "Content-Length": 2 ** 31 } }).clone();
    await failure("limit-exceeded", () => loadModel(cloned));
    await failure("limit-exceeded", () => loadModel(new Uint8Array(2 ** 31)));
  });

  test("one that understates its size is read no further than that", async () => {
    const chunk = new Uint8Array(2 ** 26);
    const body = new ReadableStream({ pull: (controller) => controller.enqueue(chunk) });
    expect(
      await failure("limit-exceeded", () => loadModel(new Response(body, { headers: { "Content-Length": 9 } }))),
    ).toMatch(/2 GiB/);
  });

  test("too many operators, or inputs and outputs, are refused", async () => {
    const negation = elementwise(Op.NEG, ["x"]);
    const long = writeModel({ ...negation, operators: Array(2 ** 17 + 1).fill(negation.operators[0]) });
    expect(await failure("limit-exceeded", () => inspectModel(long))).toMatch(/131072 operators/);
    const wide = writeModel({ ...negation, outputs: Array(2 ** 16).fill(1) });
    expect(await failure("limit-exceeded", () => loadModel(wide))).toMatch(/65536 inputs and outputs/);
  });
});
