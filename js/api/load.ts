import { TensorlaneError } from "../errors.js";
import type { Runner } from "../execution/runner.js";
import { Session } from "../execution/session.js";
import { RemoteSession } from "../execution/worker/client.js";
import { requireTflite } from "../io/file-kind.js";
import { isPath, type ModelFile, type ReadOptions, readSource, requireAttached } from "../io/source.js";
import type { LoadOptions, Model, ModelSource } from "../types.js";
import { abortable, stoppingOnFailure } from "../util/abort.js";
import { INTERNALS } from "../util/internals-key.js";
import { at } from "../util/values.js";
import { locateNamed } from "../wasm/assets.js";
import { loadChecker } from "../wasm/checker.js";
import { compileFile } from "../wasm/compile.js";
import { loadCore, loadModule } from "../wasm/instance.js";
import type { Internals } from "./internals.js";
import { LoadedModel } from "./model.js";
import { BUILD_RULES, checkOptions, LOAD_RULES } from "./options.js";

function requireModel(file: ModelFile): void {
  requireAttached(file.bytes);
  requireTflite(file);
}

/** Gets the model's file, while the wasm module downloads. If the wasm fails, the model's download stops. */
export async function fetchModel(source: ModelSource, options: ReadOptions): Promise<ModelFile> {
  const [file] = await stoppingOnFailure(options.signal, ({ signal }) =>
    Promise.all([readSource(source, { ...options, signal }), loadModule(options.signal)]),
  );
  if (!file.isUnchanged) requireModel(file);
  options.signal?.throwIfAborted();
  return file;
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
  return open(async (fixed) => (await fetchModel(source, fixed)).bytes, options);
}

const internals: Internals = {
  loadChecker,
  readSource,
  isPath,
  requireModel,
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
