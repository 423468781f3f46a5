// Decoders as litert-torch writes them get the kernels that ONNX's do. tests/peers compares its files with LiteRT.
import { expect, test } from "@jest/globals";
import { count, list } from "../support/arrays.js";
import { withModel } from "../support/expectations.js";
import { seeded } from "../support/random.js";
import { callsOfKernels } from "../support/statistics.js";
import { Op, writeModel } from "../support/tflite.js";

const WASM = { backend: "wasm", threads: 2 };

function randomFloats(random, shape) {
  return Float32Array.from(list(count(shape), () => random.real(-1, 1)));
}

function expectClose(actual, expected) {
  const allowed = 1e-5 * Math.max(...expected.map(Math.abs));
  expect(actual).toHaveLength(expected.length);
  expect(expected.findIndex((x, i) => !(Math.abs(actual[i] - x) <= allowed))).toBe(-1);
}

/** Expects that attention comes right after the last update of the cache, so nothing has copied that. */
function expectReadInPlace(calls, kind) {
  const last = calls.findLastIndex(({ label }) => label.includes("DYNAMIC_UPDATE_SLICE"));
  expect(calls[last + 1].kind).toBe(kind);
}

test.each([
  ["composites", "streamed attention"],
  ["spelled", "streamed attention"],
  ["transposed", "streamed attention"],
  ["transposed_prompt", "attention"],
])("the form %s has one kernel for attention, and one for each norm", async (form, kind) => {
  const path = new URL(`../peers/programs/models/torch_generative_${form}.float.tflite`, import.meta.url);
  await withModel(path, WASM, async (model) => {
    const random = seeded(1);
    const inputs = Object.fromEntries(
      model.inputs.map(({ name, dtype, shape }) => [
        name,
        dtype === "float32"
          ? randomFloats(random, shape)
          : Int32Array.from(list(count(shape), (i) => (name === "tokens" ? i % 10 : i + 2))),
      ]),
    );
    let outputs;
    const calls = await callsOfKernels(model, async () => (outputs = await model.run(inputs)));
    expectReadInPlace(calls, kind);
    expect(calls.filter((call) => call.kind === "norm")).toHaveLength(3);
    const expected = await withModel(path, { backend: "reference" }, (reference) => reference.run(inputs));
    for (const [name, { data }] of Object.entries(expected)) expectClose(outputs[name].data, data);
  });
});

const [CAPACITY, HEADS, DEPTH] = [140, 3, 6];

/** A step of attention whose keys and values are variables of [1, capacity, heads, depth]. */
function withVariables() {
  const [tensors, operators] = [[], []];
  const tensor = (shape, rest) => tensors.push({ name: `t${tensors.length}`, shape, ...rest }) - 1;
  const ints = (...data) => tensor([data.length], { dtype: "int32", data: Int32Array.from(data) });
  const apply = (op, inputs, shape, options) => {
    operators.push({ op, inputs, outputs: shape ? [tensor(shape)] : [], options });
    return tensors.length - 1;
  };
  const handle = (name) => {
    tensors[apply(Op.VAR_HANDLE, [], [], { tag: 111, fields: ["", name] })].dtype = 13;
    return tensors.length - 1;
  };
  const take = (build) => ({ ...build(), tensors: tensors.splice(0), operators: operators.splice(0) });
  const whole = [1, CAPACITY, HEADS, DEPTH];

  const step = take(() => {
    const [q, k, v] = ["q", "k", "v"].map((name) => tensor([1, 1, HEADS, DEPTH], { name }));
    const [at, mask] = [tensor([4], { name: "at", dtype: "int32" }), tensor([CAPACITY], { name: "mask" })];
    apply(Op.CALL_ONCE, [], undefined, { tag: 103, fields: [{ int: 1 }] });
    const caches = Object.entries({ k, v }).map(([name, row]) => {
      const cache = apply(Op.DYNAMIC_UPDATE_SLICE, [apply(Op.READ_VARIABLE, [handle(name)], whole), row, at], whole);
      apply(Op.ASSIGN_VARIABLE, [handle(name), cache]);
      return cache;
    });
    const [queries, keys, values] = [q, ...caches].map((x) =>
      apply(Op.TRANSPOSE, [x, ints(0, 2, 1, 3)], [1, HEADS, tensors[x].shape[1], DEPTH]),
    );
    const scores = [1, HEADS, 1, CAPACITY];
    const products = apply(Op.BATCH_MATMUL, [queries, keys], scores, { tag: 101, fields: [{ byte: 0 }, { byte: 1 }] });
    const masked = apply(Op.ADD, [products, mask], scores);
    const shares = apply(Op.SOFTMAX, [masked], scores, { tag: 9, fields: [{ float: 1 }] });
    const y = apply(Op.BATCH_MATMUL, [shares, values], [1, HEADS, 1, DEPTH]);
    tensors[y].name = "y";
    return { inputs: [q, k, v, at, mask], outputs: [y], signature: "step" };
  });
  const start = take(() => {
    for (const name of ["k", "v"])
      apply(Op.ASSIGN_VARIABLE, [handle(name), tensor(whole, { data: new Float32Array(count(whole)) })]);
    return { inputs: [], outputs: [] };
  });
  return writeModel(step, start);
}

test("a cache in variables is read where it lies", () =>
  withModel(withVariables(), WASM, async (model) => {
    const [random, past] = [seeded(2), []];
    const sum = (numbers) => numbers.reduce((total, x) => total + x);
    while (past.length < CAPACITY) {
      const [q, k, v] = list(3, () => randomFloats(random, [HEADS, DEPTH]));
      const at = Int32Array.of(0, past.push({ k, v }) - 1, 0, 0);
      const mask = new Float32Array(CAPACITY).fill(-Infinity, past.length);
      let y;
      const calls = await callsOfKernels(model, async () => ({ y } = await model.run({ q, k, v, at, mask })));
      expectReadInPlace(calls, "streamed attention");
      const expected = list(HEADS, (head) => {
        const features = list(DEPTH, (i) => head * DEPTH + i);
        const powers = past.map((row) => Math.exp(sum(features.map((i) => q[i] * row.k[i]))));
        return features.map((i) => sum(past.map((row, place) => powers[place] * row.v[i])) / sum(powers));
      });
      expectClose(y.data, expected.flat());
    }
  }));
