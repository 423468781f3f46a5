import { TensorlaneError } from "../errors.js";
import { describe, publicFace } from "../execution/description.js";
import type { ModelInfo, ModelSource, SourceOptions } from "../types.js";
import { abortable } from "../util/abort.js";
import { CoreModel } from "../wasm/core-model.js";
import { loadCore } from "../wasm/instance.js";
import { fetchModel } from "./load.js";
import { checkOptions, SOURCE_RULES } from "./options.js";

async function inspect(source: ModelSource, options: SourceOptions): Promise<ModelInfo> {
  const { bytes } = await fetchModel(source, options);
  const model = CoreModel.withFile(await loadCore(), [bytes]);
  try {
    const { operators, ...declared } = model.survey();
    let found = declared;
    let problem: ModelInfo["problem"];
    try {
      found = model.open();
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
export async function inspectModel(source: ModelSource, options: SourceOptions = {}): Promise<ModelInfo> {
  checkOptions("inspectModel", options, SOURCE_RULES);
  options.signal?.throwIfAborted();
  return abortable(inspect(source, { ...options }), options.signal);
}
