// Times a product with block-quantized and float16 weights beside float32 ones, in Node on one thread.
import { buildModel } from "tensorlane/graph";
import { median } from "./statistics.js";
import { alternate } from "./turns.js";

const [DEPTH, COLUMNS] = [4096, 5120];
const ROUNDS = 7;

/** It has `size` numbers for each column, which are neighbours if it is stored `byColumn`. */
function constant(b, dataType, size, byColumn) {
  const count = size * COLUMNS;
  const bytes = { float32: 4 * count, float16: 2 * count, int8: count, int4: count / 2 }[dataType];
  // These bytes are a modest number in every type.
  return b.constant(
    { dataType, shape: byColumn ? [COLUMNS, size] : [size, COLUMNS] },
    new Uint8Array(bytes).fill(0x35),
  );
}

const floats = (dataType) => (b) => b.cast(constant(b, dataType, DEPTH, false), "float32");

const blocks = (dataType, block, byColumn) => (b) => {
  const parameters = ["float32", dataType].map((type) => constant(b, type, DEPTH / block, byColumn));
  const weights = b.dequantizeLinear(constant(b, dataType, DEPTH, byColumn), ...parameters);
  return byColumn ? b.transpose(weights) : weights;
};

const WEIGHTS = {
  float32: floats("float32"),
  float16: floats("float16"),
  "4-bit blocks of 32": blocks("int4", 32, true),
  "4-bit blocks of 16": blocks("int4", 16, true),
  "8-bit blocks of 32": blocks("int8", 32, true),
  "4-bit blocks of 32, packed": blocks("int4", 32, false),
};

/** The milliseconds of processor time that a run takes, which other processes disturb less than they do the clock. */
function time(model, x) {
  const start = process.cpuUsage();
  model.runSync(x);
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

const table = {};
for (const rows of [1, 64]) {
  const models = [];
  for (const weights of Object.values(WEIGHTS)) {
    const build = (b) => b.matmul(b.input("x", { dataType: "float32", shape: [rows, DEPTH] }), weights(b));
    models.push(await buildModel(build, { backend: "wasm", threads: 1 }));
  }
  const x = new Float32Array(rows * DEPTH).fill(1);
  const turns = models.map((model) => async () => Array.from({ length: rows === 1 ? 5 : 1 }, () => time(model, x)));
  const times = await alternate(turns, ROUNDS);
  Object.keys(WEIGHTS).forEach((name, index) => {
    table[name] = { ...table[name], [`ms for ${rows}`]: Number(median(times[index]).toFixed(1)) };
  });
  for (const model of models) await model.dispose();
}
console.table(table);
