// What a model holds of its weights: no folded copy, no floats for blocks, and no file that it cannot need again.
import { describe, expect, test } from "@jest/globals";
import { buildModel } from "tensorlane/graph";
import { ml, MLGraphBuilder } from "tensorlane/webnn";
import { statisticsOf, withModel } from "../support/expectations.js";
import { inNewProcess } from "../support/memory/child.js";
import { node, writeOnnx } from "../support/onnx.js";
import { NEGATE, Op, writeModel } from "../support/tflite.js";

const WASM = { backend: "wasm", threads: 1 };
/** Where a weight starts, after the flatbuffer. */
const DATA_OFFSET = 2 ** 16;
const SIDE = 512;
const SQUARE = [SIDE, SIDE];
const FLOAT_BYTES = 4 * SIDE * SIDE;
/** For the graphs and plans of a few shapes. Another copy of the weight would be four times as much. */
const OVERHEAD = FLOAT_BYTES / 4;

/** Its sums are exact, but it has too many digits for bfloat16, so weights of it are not halved. */
const FINE = 257 / 128;

const ones = (rows) => new Float32Array(rows * SIDE).fill(1);
const filled = (value) => new Float32Array(SIDE * SIDE).fill(value);

/** Calls `use` with a function that gives how much more of the heap is in use than at the start. */
function withHeap(use) {
  return withModel(NEGATE, WASM, (probe) => {
    const start = statisticsOf(probe).heap;
    return use(() => statisticsOf(probe).heap - start);
  });
}

/** `y = x @ transpose(w)`, where `chain` makes `w` of a tensor whose data follows the flatbuffer. */
function denseModel(rows, stored, chain = (weight) => weight) {
  const { data, ...described } = stored;
  const tensors = [
    { name: "x", shape: [rows, SIDE] },
    { name: "y", shape: [rows, SIDE] },
    { name: "stored", shape: SQUARE, range: [DATA_OFFSET, data.byteLength], ...described },
  ];
  const operators = [];
  const tensor = (fields) => tensors.push({ name: `t${tensors.length}`, shape: SQUARE, ...fields }) - 1;
  const apply = (op, inputs, { options, ...fields } = {}) => {
    operators.push({ op, inputs, outputs: [tensor(fields)], options });
    return tensors.length - 1;
  };
  const scalar = (value) => tensor({ shape: [], data: Float32Array.of(value) });
  const list = (...values) => tensor({ dtype: "int32", shape: [values.length], data: Int32Array.from(values) });
  const weight = chain(2, { tensor, apply, scalar, list });
  operators.push({ op: Op.FULLY_CONNECTED, inputs: [0, weight, -1], outputs: [1] });
  const file = new Uint8Array(DATA_OFFSET + data.byteLength);
  file.set(writeModel({ tensors, inputs: [0], outputs: [1], operators }));
  file.set(new Uint8Array(data.buffer), DATA_OFFSET);
  return file;
}

describe("a weight that is computed from constants", () => {
  const HALF = { shape: [SIDE / 2, SIDE] };
  const times = (weight, { apply, scalar }) => apply(Op.MUL, [weight, scalar(3)]);
  const transposed = (weight, { apply, list }) => apply(Op.TRANSPOSE, [weight, list(1, 0)]);
  const rejoined = (weight, { apply, list }) => {
    const halves = [SIDE / 2, 0].map((start) => apply(Op.SLICE, [weight, list(start, 0), list(SIDE / 2, SIDE)], HALF));
    return apply(Op.CONCATENATION, halves, { options: { tag: 10, fields: [{ int: 0 }] } });
  };
  const doubled = (weight, { apply }) => apply(Op.ADD, [weight, weight]);
  const cast = (weight, { apply }) => apply(Op.CAST, [apply(Op.CAST, [weight], { dtype: "int32" })]);
  const gathered = (weight, { apply, list }) =>
    apply(Op.GATHER, [weight, list(...Array.from({ length: SIDE }, (_, i) => SIDE - 1 - i))]);
  const dequantized = (weight, { apply }) => apply(Op.DEQUANTIZE, [weight]);
  const TWOS = { data: filled(2) };
  const BYTES = { dtype: "int8", scale: 0.5, data: new Int8Array(SIDE * SIDE).fill(4) };

  test.each([
    ["times a constant", TWOS, [times], 6],
    ["cut and joined", TWOS, [rejoined], 2],
    ["gathered", TWOS, [gathered], 2],
    ["doubled twelve times", TWOS, Array(12).fill(doubled), 8192],
    ["through every step", BYTES, [dequantized, times, transposed, rejoined, cast, doubled], 12],
  ])("%s is held only as it is packed, for any number of shapes", (_name, stored, steps, value) =>
    withHeap((growth) => {
      const file = denseModel(-1, stored, (weight, tools) => steps.reduce((last, step) => step(last, tools), weight));
      return withModel(file, WASM, (model) => {
        for (let rows = 1; rows <= 6; rows++) expect(model.runSync(ones(rows)).y.data.at(-1)).toBe(value * SIDE);
        expect(statisticsOf(model).packings).toBe(1);
        expect(growth()).toBeLessThan(file.length + FLOAT_BYTES + OVERHEAD);
      });
    }),
  );

  test("takes what a plain one does in a built model, at 16 MB", async () => {
    const [shape, data] = [[2048, 2048], new Float32Array(2 ** 22).fill(FINE)];
    const measure = (factor) =>
      withHeap(async (growth) => {
        const model = await buildModel((b) => {
          const weight = b.constant({ dataType: "float32", shape }, data);
          const x = b.input("x", { dataType: "float32", shape: [1, 2048] });
          return b.matmul(x, factor === 1 ? weight : b.mul(weight, b.constant("float32", factor)));
        }, WASM);
        expect(model.runSync(new Float32Array(2048).fill(1)).output.data[7]).toBe(2048 * FINE * factor);
        const held = growth();
        await model.dispose();
        return held;
      });
    expect((await measure(3)) - (await measure(1))).toBeLessThan(OVERHEAD);
  });

  test("is not mistaken for another that differs only in a factor", async () => {
    const model = await buildModel((b) => {
      const weight = b.constant({ dataType: "float32", shape: SQUARE }, filled(1));
      const x = b.input("x", { dataType: "float32", shape: [1, SIDE] });
      const product = (factor) => b.matmul(x, b.mul(weight, b.constant("float32", factor)));
      return { two: product(2), three: product(3), again: product(2) };
    }, WASM);
    const { two, three, again } = model.runSync(ones(1));
    expect([two.data[0], three.data[0], again.data[0]]).toEqual([2 * SIDE, 3 * SIDE, 2 * SIDE]);
    expect(statisticsOf(model).packings).toBe(2);
    await model.dispose();
  });
});

describe("a weight in 4-bit blocks", () => {
  const NIBBLES = new Uint8Array((SIDE * SIDE) / 2).fill(0x33);
  /** Its stored and its packed form. */
  const MOST_BYTES = 0.35 * FLOAT_BYTES + OVERHEAD;

  /** Every weight is (3 - 1) / 4. `blocks` is the shape of the scales. */
  function dequantize(b, values, blocks, scaleType = "float32") {
    const count = blocks.reduce((product, size) => product * size);
    const scales = scaleType === "float16" ? new Uint16Array(count).fill(0x3400) : new Float32Array(count).fill(0.25);
    return b.dequantizeLinear(
      values,
      b.constant({ dataType: scaleType, shape: blocks }, scales),
      b.constant({ dataType: "uint4", shape: blocks }, new Uint8Array(count / 2).fill(0x11)),
    );
  }
  const weight = (b, shape, blocks, scaleType) =>
    dequantize(b, b.constant({ dataType: "uint4", shape }, NIBBLES), blocks, scaleType);
  const BY_ROW = [SIDE, SIDE / 32];

  test.each([
    ["matmul", (b, x) => b.matmul(x, weight(b, SQUARE, [SIDE / 32, SIDE]))],
    ["gemm", (b, x) => b.gemm(x, weight(b, SQUARE, BY_ROW), { bTranspose: true })],
    ["gemm with a computed bias", (b, x) => b.gemm(x, weight(b, SQUARE, BY_ROW), { bTranspose: true, c: b.sub(x, x) })],
    [
      "a reshape and a transpose",
      (b, x) => b.matmul(x, b.transpose(b.reshape(weight(b, [...BY_ROW, 32], [...BY_ROW, 1]), SQUARE))),
    ],
    [
      "float16",
      (b, x) => b.cast(b.matmul(b.cast(x, "float16"), b.transpose(weight(b, SQUARE, BY_ROW, "float16"))), "float32"),
    ],
    ["one scale for each column", (b, x) => b.matmul(x, weight(b, SQUARE, [1, SIDE]))],
    [
      "gather",
      (b, x) => b.mul(b.gather(weight(b, SQUARE, BY_ROW), b.cast(b.slice(x, [0, 0], [1, 1]), "int32")), b.reduceSum(x)),
    ],
  ])("is not expanded by %s", (_name, build) =>
    withHeap(async (growth) => {
      const model = await buildModel((b) => build(b, b.input("x", { dataType: "float32", shape: [1, SIDE] })), WASM);
      expect(new Set(model.runSync(ones(1)).output.data)).toEqual(new Set([SIDE / 2]));
      expect(growth()).toBeLessThan(MOST_BYTES);
      await model.dispose();
    }),
  );

  test("is not expanded as a constant tensor of tensorlane/webnn", () =>
    withHeap(async (growth) => {
      const context = await ml.createContext();
      const b = new MLGraphBuilder(context);
      const values = b.constant(await context.createConstantTensor({ dataType: "uint4", shape: SQUARE }, NIBBLES));
      const row = { dataType: "float32", shape: [1, SIDE] };
      const graph = await b.build({ y: b.matmul(b.input("x", row), dequantize(b, values, [SIDE / 32, SIDE])) });
      const x = await context.createTensor({ ...row, writable: true });
      const y = await context.createTensor({ ...row, readable: true });
      context.writeTensor(x, ones(1));
      context.dispatch(graph, { x }, { y });
      expect(new Set(new Float32Array(await context.readTensor(y)))).toEqual(new Set([SIDE / 2]));
      expect(growth()).toBeLessThan(MOST_BYTES);
      context.destroy();
    }));

  test("in a TFLite file is read as stored, for all shapes", () =>
    withHeap((growth) => {
      // The scales are the next tensor, and are 0.25 as float16.
      const stored = { dtype: "int4", data: NIBBLES, blocks: { scales: 3, size: 32 } };
      const file = denseModel(-1, stored, (values, { tensor }) => {
        tensor({ dtype: "float16", shape: BY_ROW, data: new Uint16Array((SIDE * SIDE) / 32).fill(0x3400) });
        return values;
      });
      return withModel(file, WASM, (model) => {
        for (let rows = 1; rows <= 4; rows++) expect(model.runSync(ones(rows)).y.data.at(-1)).toBeCloseTo(384, 2);
        expect(statisticsOf(model).packings).toBe(0);
        expect(growth()).toBeLessThan(file.length + OVERHEAD);
      });
    }));

  test("of 10 MB adds under 64 MB to the process, at its peak", async () => {
    const { result, peak } = await inNewProcess("multiplyBlocks", 4096, 5120);
    expect(result.sums).toEqual([0.75 * 4096]);
    expect(peak - result.start).toBeLessThan(64e6);
  });
});

describe("a table that is both gathered and multiplied", () => {
  const [WORDS, WIDTH] = [8192, 256];
  const SIZE = WORDS * WIDTH;
  const [FLOAT32, shape] = [1, [WORDS, WIDTH]];
  const widened = [node("Cast", "rows", "x", { to: FLOAT32 }), node("Cast", "columns", "w", { to: FLOAT32 })];
  const floats = (dtype, data) => ({
    nodes: [
      node("Gather", ["table", "ids"], "rows"),
      node("Transpose", "table", "columns"),
      ...widened,
      node("MatMul", ["x", "w"], "y"),
    ],
    initializers: [{ name: "table", dtype, shape, data }],
  });
  const blocks = (bits, byte) => ({
    nodes: [
      node("com.microsoft.GatherBlockQuantized", ["table", "ids", "scales"], "x", { bits, block_size: 32 }),
      node("Reshape", ["table", "sizes"], "w"),
      node("com.microsoft.MatMulNBits", ["x", "w", "scales"], "y", { K: WIDTH, N: WORDS, bits, block_size: 32 }),
    ],
    initializers: [
      { name: "table", shape: [WORDS, (WIDTH * bits) / 8], data: new Uint8Array((SIZE * bits) / 8).fill(byte) },
      { name: "scales", shape: [WORDS, WIDTH / 32], data: new Float32Array(SIZE / 32).fill(0.5) },
      { name: "sizes", data: BigInt64Array.of(BigInt(WORDS), BigInt(WIDTH / 32), -1n) },
    ],
  });
  // Every weight is 2.
  const GRAPHS = {
    float32: () => floats("float32", new Float32Array(SIZE).fill(2)),
    "float32 that Gemm transposes": () => ({
      ...GRAPHS.float32(),
      nodes: [node("Gather", ["table", "ids"], "x"), node("Gemm", ["x", "table"], "y", { transB: 1 })],
    }),
    float16: () => floats("float16", new Uint16Array(SIZE).fill(0x4000)),
    "float16 that the gather transposes": () => ({
      nodes: [
        node("Transpose", "columns", "table"),
        node("Gather", ["table", "ids"], "rows"),
        ...widened,
        node("MatMul", ["x", "w"], "y"),
      ],
      initializers: [{ ...GRAPHS.float16().initializers[0], name: "columns", shape: [WIDTH, WORDS] }],
    }),
    "4-bit blocks": () => blocks(4, 0xcc),
    "8-bit blocks": () => blocks(8, 132),
  };

  // One of two files whose lengths differ by a byte has misaligned weights.
  test.each(Object.keys(GRAPHS).flatMap((name) => ["a", "ab"].map((description) => [name, description])))(
    "of %s is held once, for any number of rows (%s)",
    (name, description) =>
      withHeap((growth) => {
        const ends = { inputs: [{ name: "ids", dtype: "int32", shape: ["n"] }], outputs: [{ name: "y" }] };
        const file = writeOnnx({ ...GRAPHS[name](), ...ends }, { description });
        return withModel(file, WASM, (model) => {
          for (const rows of [20, 1, 3]) expect(model.runSync(new Int32Array(rows)).y.data.at(-1)).toBe(4 * WIDTH);
          expect(statisticsOf(model).packings).toBe(0);
          expect(growth()).toBeLessThan(file.length + OVERHEAD);
        });
      }),
  );
});

describe("large weights of float32", () => {
  const COLUMNS = 4096;
  const fileOf = (weight) =>
    writeOnnx({
      nodes: [node("MatMul", ["x", "w"], "y")],
      inputs: [{ name: "x", shape: ["n", SIDE] }],
      outputs: [{ name: "y" }],
      initializers: [{ name: "w", shape: [SIDE, COLUMNS], data: new Float32Array(SIDE * COLUMNS).fill(weight) }],
    });
  const file = fileOf(FINE);

  test("are not packed for a few rows", () =>
    withHeap((growth) =>
      withModel(file, WASM, (model) => {
        for (const rows of [1, 4]) expect(model.runSync(ones(rows)).y.data.at(-1)).toBe(FINE * SIDE);
        expect(growth()).toBeLessThan(file.length + OVERHEAD);
      }),
    ));

  test("have one copy of their high halves for a few rows, if they came from bfloat16", () =>
    withHeap((growth) =>
      withModel(fileOf(2), WASM, (model) => {
        for (const rows of [1, 4]) expect(model.runSync(ones(rows)).y.data.at(-1)).toBe(2 * SIDE);
        expect(growth() / file.length).toBeCloseTo(1.5, 1);
      }),
    ));

  test("are packed for more, which is faster", () =>
    withModel(file, WASM, (model) => {
      for (const rows of [5, 30]) expect(model.runSync(ones(rows)).y.data.at(-1)).toBe(FINE * SIDE);
      expect(statisticsOf(model).packings).toBe(1);
    }));
});

test("a computed table that is sliced at a run's position is computed once, and kept", () => {
  const file = writeModel({
    tensors: [
      { name: "start", dtype: "int32", shape: [2] },
      { shape: [SIDE / 2, SIDE], data: Float32Array.from({ length: SIDE ** 2 / 2 }, (_, i) => i) },
      { shape: [SIDE / 2, SIDE] },
      { dtype: "int32", shape: [2], data: Int32Array.of(1, 2) },
      { name: "y", shape: [1, 2] },
    ],
    inputs: [0],
    outputs: [4],
    operators: [
      { op: Op.NEG, inputs: [1], outputs: [2] },
      { op: Op.SLICE, inputs: [2, 0, 3], outputs: [4] },
    ],
  });
  return withHeap((growth) =>
    withModel(file, WASM, (model) => {
      const loaded = growth();
      for (const row of [1, 2, 3])
        expect([...model.runSync(Int32Array.of(row, 0)).y.data]).toEqual([-row * SIDE, -row * SIDE - 1]);
      expect((growth() - loaded) / (FLOAT_BYTES / 2)).toBeCloseTo(1, 1);
    }),
  );
});

describe("a model of fixed shapes", () => {
  const FILE = denseModel(1, { data: filled(2) });

  test("holds only its packed weights, and still forks and resets", () =>
    withHeap((growth) =>
      withModel(FILE, WASM, async (model) => {
        expect(growth()).toBeLessThan(FLOAT_BYTES + OVERHEAD);
        const fork = await model.fork();
        await model.reset();
        for (const each of [model, fork]) expect(each.runSync(ones(1)).y.data[0]).toBe(2 * SIDE);
        await fork.dispose();
      }),
    ));

  test("frees its file although a small part of it is read as stored", () =>
    withHeap(async (growth) => {
      const build = (nibble) => (b) => {
        const constant = (dataType, shape, data) => b.constant({ dataType, shape }, data);
        const blocks = b.dequantizeLinear(
          constant("uint4", [8, SIDE], new Uint8Array(4 * SIDE).fill(0x11 * nibble)),
          constant("float32", [8, 16], new Float32Array(128).fill(1)),
          constant("uint4", [8, 16], new Uint8Array(64)),
        );
        const x = b.input("x", { dataType: "float32", shape: [1, SIDE] });
        return b.gemm(b.matmul(x, constant("float32", SQUARE, filled(1))), blocks, { bTranspose: true });
      };
      const models = [await buildModel(build(1), WASM), await buildModel(build(2), WASM)];
      expect(growth()).toBeLessThan(2 * FLOAT_BYTES + OVERHEAD);
      expect(models.map((model) => model.runSync(ones(1)).output.data[7])).toEqual([SIDE ** 2, 2 * SIDE ** 2]);
      for (const model of models) await model.dispose();
    }));

  test("keeps the constants that its runs read, when another file takes the place of its own", async () => {
    const build = (shift) => (b) => {
      const x = b.input("x", { dataType: "float32", shape: [1, SIDE] });
      const shifts = b.constant({ dataType: "float32", shape: [SIDE] }, new Float32Array(SIDE).fill(shift));
      return b.matmul(b.add(x, shifts), b.constant({ dataType: "float32", shape: SQUARE }, filled(1)));
    };
    const models = [await buildModel(build(1), WASM), await buildModel(build(2), WASM)];
    expect(models.map((model) => model.runSync(ones(1)).output.data[0])).toEqual([2 * SIDE, 3 * SIDE]);
    for (const model of models) await model.dispose();
  });
});
