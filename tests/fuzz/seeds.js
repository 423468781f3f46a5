// The files that each fuzzer starts from: our own fixtures, and what the builder writes for random calls.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { loadModel } from "tensorlane";
import { buildModel } from "tensorlane/graph";
import { METHODS, randomCall } from "../support/builder-calls.js";
import { addCall } from "../support/builder-trials.js";
import { tryGraph } from "../support/graphs/patterns.js";
import { affineGraph, withExternalData, writeOnnx } from "../support/onnx.js";
import { asCircle, elementwise, modelMetadata, Op, writeModel } from "../support/tflite.js";
import { tryLayer } from "../support/torch-trials.js";

const fixture = (name) => JSON.parse(gunzipSync(readFileSync(new URL(`../fixtures/${name}.json.gz`, import.meta.url))));
const modelsIn = (name) => fixture(name).map(({ model }) => Buffer.from(model, "base64"));

/** Circle files may hold any of TFLite's operators too. */
function circle() {
  const borrowed = modelsIn("operators").filter((_model, index) => index % 4 === 0);
  return [...modelsIn("circle"), ...modelsIn("circle-refused"), ...borrowed.map(asCircle)];
}

function metadata() {
  const notes = modelMetadata("Negator", { name: "image", mean: [1, 2], std: [3] }, { name: "y", labels: "labels" });
  return [undefined, "serve"].map((signature) =>
    writeModel({ ...elementwise(Op.NEG, ["x"]), metadata: notes, signature }),
  );
}

/** Copies the recipes and the calls as they go to the core. */
async function builder() {
  const files = new Set();
  const internals = loadModel[Symbol.for("tensorlane.internals")];
  const { openRecipe } = internals;
  const watched = (checker) => ({
    ...checker,
    check: (call) => files.add(Buffer.from(call).toString("latin1")) && checker.check(call),
  });
  internals.openRecipe = (write, options) =>
    openRecipe(async (checker) => {
      const recipe = await write(watched(checker));
      files.add(Buffer.from(recipe).toString("latin1"));
      return recipe;
    }, options);
  const options = { backend: "reference" };
  for (const layer of fixture("torch").layers) await tryLayer(layer, options);
  for (const method of METHODS) {
    for (let seed = 0; seed < 24; seed += 2) {
      // Not every random call is valid.
      const built = buildModel((each) => addCall(each, randomCall(method, seed)).results, options);
      await Promise.allSettled([built.then((model) => model.dispose())]);
    }
  }
  for (let seed = 0; seed < 24; seed++)
    await tryGraph({ format: "builder", dtype: ["float32", "int8", "uint8"][seed % 3], layout: "nchw" }, seed);
  internals.openRecipe = openRecipe;
  return [...files].map((file) => Buffer.from(file, "latin1"));
}

function onnx() {
  const { graph } = withExternalData(affineGraph());
  return [...modelsIn("onnx"), writeOnnx(graph, { description: "Affine", metadata: { author: "Tests" } })];
}

export const SEEDS = { tflite: () => modelsIn("operators"), onnx, circle, metadata, builder };
