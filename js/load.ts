import { abortable } from "./abort.js";
import { locateNamed } from "./assets.js";
import { loadChecker } from "./core/checker.js";
import { compileFile, loadCore, loadModule } from "./core/instance.js";
import { TensorlaneError } from "./errors.js";
import { requireTflite } from "./file-kind.js";
import { INTERNALS, type Internals } from "./internals.js";
import { LoadedModel } from "./model.js";
import { BUILD_RULES, checkOptions, LOAD_RULES } from "./options.js";
import type { Runner } from "./runner.js";
import { Session } from "./session.js";
import { readSource } from "./source.js";
import type { LoadOptions, Model, ModelSource, SourceOptions } from "./types.js";
import { at } from "./values.js";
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

function open(read: (options: LoadOptions) => Promise<Uint8Array>, given: LoadOptions): Promise<Model> {
  const options = { ...given };
  options.signal?.throwIfAborted();
  const opening = read(options).then(async (bytes) => new LoadedModel(await openRunner(bytes, options), options));
  return abortable(opening, options.signal, (model) => model.dispose());
}

/**
 * Reads a model, and compiles it for the best backend that can run it. Call `dispose()` on the result when done.
 * @throws {TensorlaneError} if the file cannot be read, is not a valid model, or needs what is not supported.
 */
export async function loadModel(source: ModelSource, options: LoadOptions = {}): Promise<Model> {
  checkOptions("loadModel", options, LOAD_RULES);
  return open((fixed) => fetchModel(source, fixed), options);
}

const internals: Internals = {
  loadChecker,
  readSource,
  requireModel: requireTflite,
  compileFile: async (name, shipped, signal) => compileFile(locateNamed(name, shipped), signal),
  async compileRecipe(recipe, threads) {
    const session = await Session.open(await loadCore(), recipe, { backend: "wasm", threads });
    const { inputs, outputs } = at(session.description.signatures, 0);
    return { inputs, outputs, run: session.runInto.bind(session), dispose: session.dispose.bind(session) };
  },
  async openRecipe(write, options) {
    checkOptions("buildModel", options, BUILD_RULES);
    return open(async ({ signal }) => write(await loadChecker(signal)), options);
  },
};

Object.defineProperty(loadModel, INTERNALS, { value: internals });
