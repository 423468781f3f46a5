// What PyTorch and onnxruntime answer in Python. Each answer is computed once, into the cache.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cached, digestOfFiles } from "../../scripts/lib/cache.js";
import { root } from "../../scripts/lib/paths.js";
import { libraries, packages, runExporter } from "../onnx/exporting/environment.js";
import { modelFile, modelFolder, repositoryOf } from "./folders.js";

/** Runs `script OUTPUT ARGS...`, and gives the path of its output. */
async function record(script, title, ...args) {
  const path = `tests/generation/${script}.py`;
  const folder = await cached(`generation-${script}`, [args, packages, libraries, digestOfFiles(path)], (target) => {
    mkdirSync(target);
    return runExporter(title, join(root, path), join(target, "output"), ...args);
  });
  return join(folder, "output");
}

/** Gives the new tokens of each row of each batch. greedy.py says what a batch is. */
export async function greedyTokens(name, { batches, count, speech }) {
  const args = [repositoryOf(name), String(count), JSON.stringify(batches), ...(speech ? [speech] : [])];
  return JSON.parse(readFileSync(await record("greedy", `Generating with ${args[0]} on PyTorch`, ...args), "utf8"));
}

/** Gives the folder that logits.py writes. */
export async function recordedLogits(name, dtype, steps) {
  const file = async (dtype) => modelFile(await modelFolder(name, dtype), dtype);
  const args = [await file(dtype), await file("fp32"), JSON.stringify(steps)];
  return record("logits", `Running ${name} in ${dtype} on onnxruntime`, ...args);
}
