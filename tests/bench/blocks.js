// Times a product with block-quantized weights beside the same product with float32 ones, in Node on one thread.
import { buildModel } from "tensorlane/graph";
import { median } from "./statistics.js";
import { alternate } from "./turns.js";

const [DEPTH, COLUMNS, BLOCK] = [4096, 5120, 32];
const ROUNDS = 7;

function constant(b, dataType, rows) {
  const count = rows * COLUMNS;
  const bytes = { float32: 4 * count, float16: 2 * count, int8: count, int4: count / 2 }[dataType];
  // These bytes are a modest number in every type.
  return b.constant({ dataType, shape: [rows, COLUMNS] }, new Uint8Array(bytes).fill(0x35));
}

const blocks = (dataType, scaleType) => (b) => {
  const parameters = [scaleType, dataType].map((type) => constant(b, type, DEPTH / BLOCK));
  return b.cast(b.dequantizeLinear(constant(b, dataType, DEPTH), ...parameters), "float32");
};

const WEIGHTS = {
  float32: (b) => constant(b, "float32", DEPTH),
  "4-bit blocks": blocks("int4", "float32"),
  "4-bit blocks, float16 scales": blocks("int4", "float16"),
  "8-bit blocks": blocks("int8", "float32"),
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
