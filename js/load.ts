import { abortable } from "./abort.js";
import { loadCore, loadModule } from "./core/instance.js";
import { TensorlaneError } from "./errors.js";
import { requireTflite } from "./file-kind.js";
import { LoadedModel } from "./model.js";
import { checkOptions, LOAD_RULES } from "./options.js";
import type { Runner } from "./runner.js";
import { Session } from "./session.js";
import { readSource } from "./source.js";
import type { LoadOptions, Model, ModelSource, SourceOptions } from "./types.js";
import { RemoteSession } from "./worker/client.js";

/** Gets the model's file, while the wasm module downloads. */
export async function fetchModel(source: ModelSource, options: SourceOptions): Promise<Uint8Array> {
  const [file] = await Promise.all([readSource(source, options), loadModule(options.signal)]);
  requireTflite(file);
  options.signal?.throwIfAborted();
  return file.bytes;
}

/** @internal Its type would bring the DOM's into the published declarations. */
export async function openRunner(bytes: Uint8Array, options: LoadOptions): Promise<Runner> {
  if (!options.worker) return Session.open(await loadCore(), bytes, options);
  if (options.webnn) throw new TensorlaneError("invalid-option", `The option "webnn" cannot be passed to a worker`);
  return RemoteSession.open(bytes, options);
}

async function load(source: ModelSource, options: LoadOptions): Promise<Model> {
  return new LoadedModel(await openRunner(await fetchModel(source, options), options), options);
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
