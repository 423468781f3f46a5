// Small programs for onnxruntime's API, each of which takes the module. Tests run them on two runtimes, in Node and in pages.
import { affineGraph, elementwiseGraph, node, withExternalData, writeOnnx } from "./onnx.js";

const AFFINE = writeOnnx(affineGraph());

const TWO_OUTPUTS = writeOnnx({
  nodes: [node("Neg", "x", "negated"), node("Abs", "x", "absolute")],
  inputs: [{ name: "x", shape: [2] }],
  outputs: ["negated", "absolute"].map((name) => ({ name, shape: [2] })),
});

const EXTERNAL = withExternalData(affineGraph());
const WEIGHTS = EXTERNAL.files["model.onnx_data"];

const row = (ort, values = [1, 2]) => new ort.Tensor("float32", values, [values.length / 2, 2]);
const create = (ort, ...args) => ort.InferenceSession.create(...args);
const runAffine = async (ort, ...args) => (await create(ort, ...args)).run({ x: row(ort) });
const feedAffine = async (ort, ...args) => (await create(ort, AFFINE)).run(...args);
const fetchFrom = async (ort, ...args) =>
  (await create(ort, TWO_OUTPUTS)).run({ x: new ort.Tensor("float32", [-1, 2]) }, ...args);
const externally = (data, path = "model.onnx_data") => ({ externalData: [{ path, data }] });

function padded(before, after) {
  const bytes = new Uint8Array(before + AFFINE.length + after);
  bytes.set(AFFINE, before);
  return bytes;
}

async function describe(ort, graph, options) {
  const { inputNames, outputNames, inputMetadata, outputMetadata } = await create(ort, writeOnnx(graph), options);
  return { inputNames, outputNames, inputMetadata, outputMetadata };
}

/** Runs one operator, whose input and output have the given types. */
async function convert(ort, operator, [from, to], data, dims = [data.length], initializers = []) {
  const [inputs, outputs] = [[{ name: "x", dtype: from, shape: dims }], [{ name: "y", dtype: to, shape: dims }]];
  const session = await create(ort, writeOnnx({ nodes: [operator], inputs, outputs, initializers }));
  return session.run({ x: new ort.Tensor(from, data, dims) });
}

const SAMPLES = {
  bool: [true, false],
  float16: Uint16Array.of(0x3c00, 0xc100),
  float64: [Math.PI, -1],
  int8: [-128, 127],
  int16: [-32768, 1],
  int32: [-(2 ** 31), 1],
  int64: [-(2n ** 62n) - 1n, 3],
  string: ["naïve", ""],
  uint8: Uint8ClampedArray.of(0, 255),
  uint16: [65535, 1],
  uint32: [2 ** 32 - 1, 1],
  uint64: [2n ** 64n - 1n, 1n],
};

const SCALE = [{ name: "scale", data: Float32Array.of(1), shape: [] }];
const DEQUANTIZE = node("DequantizeLinear", ["x", "scale"], "y");

/** These succeed. */
export const PROGRAMS = {
  "a model in a view": (ort) => runAffine(ort, padded(3, 5).subarray(3, -5)),
  "a model in a buffer": (ort) => runAffine(ort, padded(0, 0).buffer, {}),
  "a model at an offset": (ort) => runAffine(ort, padded(3, 0).buffer, 3),
  "a model in a range": (ort) =>
    runAffine(ort, padded(3, 5).buffer, 3, AFFINE.length, { executionProviders: ["wasm"] }),
  "options of every kind": (ort) =>
    runAffine(ort, AFFINE, {
      executionProviders: [{ name: "cpu", useArena: true }],
      graphOptimizationLevel: "all",
      executionMode: "sequential",
      enableCpuMemArena: false,
      enableMemPattern: false,
      logId: "test",
      logSeverityLevel: 4,
      extra: { session: { set_denormal_as_zero: "1" } },
      unheardOf: true,
    }),
  "external data in a view": (ort) => runAffine(ort, writeOnnx(EXTERNAL.graph), externally(WEIGHTS)),
  "external data in a Blob": (ort) =>
    runAffine(ort, writeOnnx(EXTERNAL.graph), externally(new Blob([WEIGHTS]), "./model.onnx_data")),
  "external data that is not needed": (ort) => runAffine(ort, AFFINE, externally(WEIGHTS)),

  "named sizes": (ort) => describe(ort, affineGraph()),
  "overridden sizes": (ort) => describe(ort, affineGraph(), { freeDimensionOverrides: { batch: 3, other: 1 } }),
  "an unknown rank": (ort) => describe(ort, elementwiseGraph("Neg", ["x"], {})),
  "an initializer that is also an input": (ort) =>
    describe(ort, { ...affineGraph(), inputs: [...affineGraph().inputs, { name: "bias", shape: [2] }] }),
  "a run at an overridden size": (ort) => runAffine(ort, AFFINE, { freeDimensionOverrides: { batch: 1 } }),

  "all outputs": (ort) => fetchFrom(ort),
  "fetches in an array": (ort) => fetchFrom(ort, ["absolute"]),
  "fetches in another order": async (ort) => Object.keys(await fetchFrom(ort, ["absolute", "negated"])),
  "fetches in an object": (ort) => fetchFrom(ort, { negated: null }, { tag: "a" }),
  "options in place of fetches": (ort) => fetchFrom(ort, { logSeverityLevel: 4, terminate: false }),
  "an empty batch": (ort) => feedAffine(ort, { x: row(ort, []) }),
  "a feed that only looks like a tensor": (ort) =>
    feedAffine(ort, { x: { type: "float32", data: Float32Array.of(1, 2), dims: [1, 2], location: "cpu" } }),

  async "a scalar that is fed with the shape [1]"(ort) {
    const { inputs, ...graph } = elementwiseGraph("Mul", ["x", "k"], { shape: [1, 2] });
    const session = await create(ort, writeOnnx({ ...graph, inputs: [inputs[0], { name: "k", shape: [] }] }));
    return session.run({ x: row(ort), k: new ort.Tensor("float32", [3]) });
  },

  async "outputs as the next feeds, which outlive their session"(ort) {
    const session = await create(ort, AFFINE);
    const first = await session.run({ x: row(ort, [1, 2, 3, 4]) });
    const second = await session.run({ x: first.y });
    await session.release();
    return [first, second, await second.y.getData(), second.y.reshape([4]), session instanceof ort.InferenceSession];
  },

  ...Object.fromEntries(
    Object.entries(SAMPLES).map(([type, data]) => [
      `a tensor of ${type}`,
      (ort) => convert(ort, node("Identity", "x", "y"), [type, type], data),
    ]),
  ),
  "float16 to float32": (ort) =>
    convert(ort, node("Cast", "x", "y", { to: 1 }), ["float16", "float32"], SAMPLES.float16),
  "int4 as an input": (ort) => convert(ort, DEQUANTIZE, ["int4", "float32"], Uint8Array.of(0x8f, 0x07), [3], SCALE),
  "uint4 as an input": (ort) => convert(ort, DEQUANTIZE, ["uint4", "float32"], Uint8Array.of(0x8f, 0x07), [3], SCALE),
};

const refused = (message, program) => Object.assign(program, { message });

/** These fail. Each has a pattern for Tensorlane's message. */
export const REFUSED = {
  "a file that is no model": refused(/model/, (ort) => create(ort, new TextEncoder().encode("<!doctype html>"))),
  "a path that leads nowhere": refused(/missing\.onnx/, (ort) => create(ort, "/missing.onnx")),
  "missing external data": refused(/model\.onnx_data/, (ort) => create(ort, writeOnnx(EXTERNAL.graph))),
  "a negative override": refused(/"batch" must be a size/, (ort) =>
    create(ort, AFFINE, { freeDimensionOverrides: { batch: -1 } }),
  ),
  "a size other than its override": refused(/float32\[3,2\].*\[1,2\]/, (ort) =>
    runAffine(ort, AFFINE, { freeDimensionOverrides: { batch: 3 } }),
  ),
  "a missing feed": refused(/'x' is missing/, (ort) => feedAffine(ort, {})),
  "an unknown feed": refused(/no input "z"/, (ort) => feedAffine(ort, { x: row(ort), z: row(ort) })),
  "a feed that is no tensor": refused(/must be a Tensor/, (ort) => feedAffine(ort, { x: Float32Array.of(1, 2) })),
  "a feed of another type": refused(/int32/, (ort) => feedAffine(ort, { x: new ort.Tensor("int32", [1, 2], [1, 2]) })),
  "a feed of another rank": refused(/shape \[2\]/, (ort) => feedAffine(ort, { x: row(ort).reshape([2]) })),
  "a disposed feed": refused(/disposed/, (ort) => {
    const x = row(ort);
    x.dispose();
    return feedAffine(ort, { x });
  }),
  "an unknown fetch": refused(/invalid output name/, (ort) => fetchFrom(ort, ["other"])),
  "an allocated output of another shape": refused(/"negated" is float32\[2\]/, (ort) =>
    fetchFrom(ort, { negated: new ort.Tensor("float32", [0, 0, 0]) }),
  ),
  "a terminated run": refused(/abort/i, (ort) => fetchFrom(ort, { terminate: true })),
  "a run after release()": refused(/disposed/, async (ort) => {
    const session = await create(ort, AFFINE);
    await session.release();
    return session.run({ x: row(ort) });
  }),
};

/** Gives what a program returns or throws, as JSON. */
export async function seenBy(program, ort) {
  const plain = (_key, value) => {
    if (value instanceof ort.Tensor) return ["type", "dims", "size", "location", "data"].map((key) => value[key]);
    return ArrayBuffer.isView(value) ? `${value.constructor.name}(${value.join()})` : value;
  };
  try {
    return { value: JSON.parse(JSON.stringify(await program(ort), plain)) };
  } catch (error) {
    return { error: error.message };
  }
}
