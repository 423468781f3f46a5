import { TensorlaneError } from "../errors.js";
import { describe, publicFace } from "../execution/description.js";
import { withCache } from "../io/cache/load.js";
import type { InspectOptions, ModelInfo, ModelSource } from "../types.js";
import { abortable } from "../util/abort.js";
import { CoreModel } from "../wasm/core-model.js";
import { loadCore } from "../wasm/instance.js";
import { fetchExternal, fetchModel } from "./load.js";
import { checkOptions, copyOptions, INSPECT_RULES } from "./options.js";

async function inspect(source: ModelSource, options: InspectOptions): Promise<ModelInfo> {
  const file = await fetchModel(source, options);
  const model = CoreModel.withFile(await loadCore(), [file.bytes]);
  try {
    const { operators, ...declared } = model.survey();
    let found = declared;
    let problem: ModelInfo["problem"];
    try {
      const names = model.listExternalFiles();
      if (names.length > 0) model.requireOperators();
      for (const data of await fetchExternal(source, file, names, options)) model.addExternalFile(data);
      found = model.open(options.shapes);
    } catch (error) {
      if (!(error instanceof TensorlaneError)) throw error;
      problem = { code: error.code, message: error.message };
    }
    const unsupported = operators.filter(({ supported }) => !supported).map(({ name }) => name);
    if (unsupported.length === 0 && problem?.code === "unsupported-operator") unsupported.push(problem.message);
    const description = await describe(model, found);
    const { metadata } = description;
    return {
      ...publicFace(description),
      ...(metadata && { metadata }),
      operators,
      unsupported,
      ...(problem && { problem }),
    };
  } finally {
    model.destroy();
  }
}

/**
 * Describes a model, without compiling it. It also works on one that cannot run, and then says why.
 * @throws {TensorlaneError} if the file cannot be read, or is not a whole model.
 */
export async function inspectModel(source: ModelSource, options: InspectOptions = {}): Promise<ModelInfo> {
  checkOptions("inspectModel", options, INSPECT_RULES);
  options.signal?.throwIfAborted();
  return abortable(
    withCache(source, copyOptions(options), (cached) => inspect(source, cached)),
    options.signal,
  );
}
