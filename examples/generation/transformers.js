// transformers.js, running on Tensorlane.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { install } from "tensorlane/onnxruntime";

// This must come first, so the library is imported dynamically.
install();
export const transformers = await import("@huggingface/transformers");

if (process.env.HF_ENDPOINT) transformers.env.remoteHost = process.env.HF_ENDPOINT;

/**
 * @param {string} task
 * @param {string} model a folder, or else a repository on Hugging Face
 * @param {string} dtype chooses among the model's files
 */
export function load(task, model, dtype) {
  const isFolder = existsSync(model);
  console.error(`Loading ${model}${isFolder ? "" : ", which is downloaded the first time"}...`);
  return transformers.pipeline(task, isFolder ? resolve(model) : model, { dtype, local_files_only: isFolder });
}
