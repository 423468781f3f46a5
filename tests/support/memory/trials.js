// Programs whose memory the tests and the benchmark measure. child.js runs each in a process of its own.
import { createHash } from "node:crypto";
import { openAsBlob } from "node:fs";
import { loadModel } from "tensorlane";
import { loadBert } from "tensorlane/bert";
import { buildModel } from "tensorlane/graph";
import { InferenceSession, Tensor } from "tensorlane/onnxruntime";
import { countingModel, tableModel, UNET } from "./models.js";
import { tableWriter, writeInputs } from "./variables.js";

const WASM = { backend: "wasm" };

/** Refuses a wasm memory of more than 256 MiB, as a phone may. */
function actAsSmallDevice() {
  WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
    construct(Memory, [descriptor]) {
      if (descriptor.maximum > 4096) throw new RangeError("could not allocate memory");
      return new Memory(descriptor);
    },
  });
}

/** Gives a digest of the result, or the code of the error. */
async function runUnet(model, [height, width]) {
  const data = new Float32Array(height * width * 3);
  for (let i = 0; i < data.length; i += 7) data[i] = i % 251;
  try {
    const { Identity } = await model.run({ a_0: { data, shape: [1, height, width, 3] } });
    return `ran: ${createHash("sha1").update(Identity.data).digest("hex")}`;
  } catch (error) {
    return error.code;
  }
}

/** Loads copies of the U-Net, runs each once, and keeps them all. */
export async function runCopies(copies, size) {
  const [models, outcomes] = [[], []];
  while (models.length < copies) {
    models.push(await loadModel(UNET, WASM));
    outcomes.push(await runUnet(models.at(-1), size));
  }
  return outcomes;
}

/** Runs one U-Net at each size, and loads another model after each run. */
export async function runSizes(sizes, { isSmallDevice = false } = {}) {
  if (isSmallDevice) actAsSmallDevice();
  const [models, outcomes] = [[await loadModel(UNET, WASM)], []];
  for (const size of sizes) {
    outcomes.push(await runUnet(models[0], size));
    models.push(await loadModel(tableModel(2 ** 20), WASM));
  }
  return outcomes;
}

/** Runs the U-Net on a small device, before and after another model comes to lie in the middle of the heap. */
export async function runAroundModel(size) {
  actAsSmallDevice();
  const unet = await loadModel(UNET, WASM);
  const before = await runUnet(unet, size);
  const lower = await loadModel(tableModel(100e6), WASM);
  const middle = await loadModel(tableModel(20e6), WASM);
  await lower.dispose();
  const after = await runUnet(unet, size);
  await middle.dispose();
  return { before, after };
}

/**
 * Multiplies a row of ones by 4-bit weights in blocks of 32, which all stand for 0.75. Gives the distinct sums, and the
 * resident bytes at the start, when the caller has its arrays and wasm is yet to be loaded.
 */
export async function multiplyBlocks(depth, columns) {
  const blocks = [depth / 32, columns];
  const count = (depth / 32) * columns;
  const [values, scales] = [new Uint8Array(16 * count).fill(0x33), new Float32Array(count).fill(0.25)];
  const start = process.memoryUsage.rss();
  const model = await buildModel((b) => {
    const weights = b.dequantizeLinear(
      b.constant({ dataType: "int4", shape: [depth, columns] }, values),
      b.constant({ dataType: "float32", shape: blocks }, scales),
      b.constant({ dataType: "int4", shape: blocks }, new Uint8Array(count / 2)),
    );
    return b.matmul(b.input("x", { dataType: "float32", shape: [1, depth] }), weights);
  }, WASM);
  return { start, sums: [...new Set(model.runSync(new Float32Array(depth).fill(1)).output.data)] };
}

/** Writes rows of 16 KB into a variable of so many bytes, and then fails a run that has written one. */
export async function writeRows(bytes, { isSmallDevice = false, grows = false } = {}) {
  if (isSmallDevice) actAsSmallDevice();
  const model = await loadModel(tableWriter(bytes / 4, 4096), { ...WASM, shapes: { row: [grows ? -1 : 4096] } });
  for (let size = 4090; grows && size < 4096; size++) model.runSync(writeInputs(new Int32Array(size), 0, 0));
  const inputs = (value, index) => writeInputs(new Int32Array(4096).fill(value), 4096, index);
  const [sevens, times] = [inputs(7, 4096), []];
  while (times.length < 21) {
    const start = performance.now();
    model.runSync(sevens);
    times.push(performance.now() - start);
  }
  const peek = () => model.runSync(writeInputs(new Int32Array(4096), 0, 4096)).y.data[0];
  const written = peek();
  const failure = await model.run(inputs(9, bytes)).catch(({ code }) => code);
  return { written, failure, restored: peek(), milliseconds: times.sort((a, b) => a - b)[10] };
}

/** Runs `countingModel` on each size of batch, and gives the last number of each result. */
export async function countElements(batches, width) {
  const [model, lasts] = [await loadModel(countingModel(width)), []];
  for (const batch of batches) lasts.push(Number((await model.run(new Float32Array(batch * width))).y.data.at(-1)));
  return lasts;
}

/** Loads the model of `denseModel`, and gives its first output for an input of ones. `kind` says how it is passed. */
export async function loadDense(location, kind, options) {
  const sources = { location: () => location, response: () => fetch(location), blob: () => openAsBlob(location) };
  const model = await loadModel(await sources[kind](), { ...WASM, ...options });
  const { y } = await model.run(new Float32Array(model.inputs[0].shape[1]).fill(1));
  await model.dispose();
  return y.data[0];
}

/** Loads an encoder, and gives the length of a text's embedding. */
export async function loadEncoder(folder, options) {
  const bert = await loadBert(folder, { ...WASM, ...options });
  const [embedding] = await bert.embed(["A short text."]);
  await bert.dispose();
  return embedding.length;
}

/** Runs an ONNX model from `x` to `y` on a row of ones. Gives the results that are not 0, by their index. */
export async function multiplyOnes(location, options, isThroughOnnxruntime) {
  const [data, shape] = [new Float32Array(4096).fill(1), [1, 4096]];
  const model = await (isThroughOnnxruntime
    ? InferenceSession.create(location, options)
    : loadModel(location, options));
  const { y } = await model.run({ x: isThroughOnnxruntime ? new Tensor("float32", data, shape) : { data, shape } });
  await (isThroughOnnxruntime ? model.release() : model.dispose());
  return Object.fromEntries([...y.data.entries()].filter(([, value]) => value !== 0));
}

/** Gives the error of a load on a small device, after a model of 100 MB has loaded there too. */
export async function loadOnSmallDevice(location) {
  actAsSmallDevice();
  const refusal = await loadModel(location, WASM).catch(({ code, message }) => ({ code, message }));
  await loadModel(tableModel(100e6), WASM);
  return refusal;
}
