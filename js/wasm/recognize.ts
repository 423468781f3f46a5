import { TensorlaneError } from "../errors.js";
import { explainFile, HEAD_BYTES } from "../io/file-kind.js";
import { type ModelFile, requireAttached } from "../io/source.js";
import type { Instance } from "./instance.js";

/** Throws unless the core recognizes the file's format. Only its first `HEAD_BYTES` are needed. */
export function requireModel(instance: Instance, file: ModelFile): void {
  requireAttached(file.bytes);
  instance.writeText(file.bytes.subarray(0, HEAD_BYTES));
  if (!instance.guard((core) => core.recognizesFile())) throw new TensorlaneError("invalid-model", explainFile(file));
}
