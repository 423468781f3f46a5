import { abortable } from "./abort.js";
import { type Instance, loadCore } from "./core/instance.js";
import { requireTflite } from "./file-kind.js";
import { LoadedModel } from "./model.js";
import { checkOptions, LOAD_RULES } from "./options.js";
import { Session } from "./session.js";
import { readSource } from "./source.js";
import type { LoadOptions, Model, ModelSource, SourceOptions } from "./types.js";

/** Gets the model's file and the wasm module at the same time. */
export async function fetchModel(
  source: ModelSource,
  options: SourceOptions,
): Promise<{ bytes: Uint8Array; instance: Instance }> {
  const [file, instance] = await Promise.all([readSource(source, options), loadCore()]);
  requireTflite(file);
  options.signal?.throwIfAborted();
  return { bytes: file.bytes, instance };
}

async function load(source: ModelSource, options: LoadOptions): Promise<Model> {
  const { bytes, instance } = await fetchModel(source, options);
  return new LoadedModel(await Session.open(instance, bytes, options));
}

/**
 * Reads a model, and compiles it for the best backend that can run it. Call `dispose()` on the result when done.
 * @throws {TensorlaneError} if the file cannot be read, is not a valid model, or needs what is not supported.
 */
export async function loadModel(source: ModelSource, options: LoadOptions = {}): Promise<Model> {
  checkOptions("loadModel", options, LOAD_RULES);
  options.signal?.throwIfAborted();
  return abortable(load(source, { ...options }), options.signal, (model) => model.dispose());
}
