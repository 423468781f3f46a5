import type { Runner } from "../execution/runner.js";
import { Session } from "../execution/session.js";
import { Upload } from "../execution/upload.js";
import { readArchive } from "../io/archive.js";
import { withCache } from "../io/cache/load.js";
import { type NamingModel, readExternal, type WholeModel } from "../io/external.js";
import {
  type FileOrRecipe,
  isPath,
  type ModelFile,
  type ReadOptions,
  readSource,
  requireAttached,
} from "../io/source.js";
import type { InspectOptions, LoadOptions, Model, ModelSource } from "../types.js";
import { abortable, stoppingOnFailure } from "../util/abort.js";
import { INTERNALS } from "../util/internals-key.js";
import { at } from "../util/values.js";
import { locateNamed } from "../wasm/assets.js";
import { loadChecker } from "../wasm/checker.js";
import { compileFile } from "../wasm/compile.js";
import { CoreModel } from "../wasm/core-model.js";
import { loadCore, loadModule } from "../wasm/instance.js";
import { requireModel } from "../wasm/recognize.js";
import { givenModule } from "../wasm/variants.js";
import type { Internals } from "./internals.js";
import { LoadedModel } from "./model.js";
import { BUILD_RULES, checkOptions, copyOptions, LOAD_RULES } from "./options.js";

export type FetchOptions = ReadOptions & Pick<LoadOptions, "worker">;

/**
 * Gets the model's file while the wasm module downloads. If the wasm fails, the model's download stops. It refuses a
 * file that is not a model, or leaves that to the worker, so that this thread needs no wasm instance.
 */
export async function fetchModel(source: ModelSource, options: FetchOptions): Promise<ModelFile> {
  const [file] = await stoppingOnFailure(options.signal, ({ signal }) =>
    Promise.all([readSource(source, { ...options, signal }), loadModule(options.signal)]),
  );
  requireAttached(file.bytes);
  if (!file.isUnchanged && !options.worker) requireModel(await loadCore(), file);
  options.signal?.throwIfAborted();
  return file;
}

export function namingModel(source: ModelSource, file: ModelFile, names: readonly string[]): NamingModel {
  return {
    source,
    finalUrl: file.response?.redirected ? file.response.url : undefined,
    names,
    size: file.bytes.length,
  };
}

/** Reads the files that a model names into memory, in the order of their names. */
export async function fetchExternal(
  source: ModelSource,
  file: ModelFile,
  names: readonly string[],
  options: InspectOptions,
): Promise<Uint8Array[]> {
  return (await readExternal(namingModel(source, file, names), options, readSource)).map(({ bytes }) => bytes);
}

export function fetchWhole(source: ModelSource, options: InspectOptions): Promise<WholeModel> {
  return withCache(source, options, (cached) => readWhole(source, cached));
}

async function readWhole(source: ModelSource, options: InspectOptions): Promise<WholeModel> {
  const file = await fetchModel(source, options);
  const model = CoreModel.withFile(await loadCore(), [file.bytes]);
  try {
    const names = model.listExternalFiles();
    return { bytes: file.bytes, names, external: await fetchExternal(source, file, names, options) };
  } finally {
    model.destroy();
  }
}

/** Says that a model cannot be opened without these files. */
export class NeedsData extends Error {
  readonly names: readonly string[];

  constructor(names: readonly string[]) {
    super();
    this.names = names;
  }
}

/**
 * @throws {NeedsData} if the model has external files and none are given.
 * @internal Its type would bring the DOM's into the published declarations.
 */
export function openRunner({ bytes, name, external = [] }: FileOrRecipe, options: LoadOptions): Promise<Runner> {
  return Upload.use(options, async (upload) => {
    if (name === undefined) return upload.openRecipe([bytes]);
    const names = await upload.finishModel({ bytes, name });
    if (names.length > external.length) throw new NeedsData(names);
    for (const file of external) await upload.finishExternal({ bytes: file });
    return upload.open();
  });
}

/** The file downloads while the wasm does. If the wasm fails, the file's download stops. */
async function streamModel(source: ModelSource, upload: Upload, options: LoadOptions): Promise<Runner> {
  const [file] = await stoppingOnFailure(options.signal, ({ signal }) =>
    Promise.all([readSource(source, { ...options, signal, sink: upload }), upload.ready]),
  );
  const names = await upload.finishModel(file);
  await readExternal({ ...namingModel(source, file, names), size: upload.size }, options, async (part, partOptions) => {
    const data = await readSource(part, { ...partOptions, sink: upload });
    await upload.finishExternal(data);
    return data;
  });
  return upload.open();
}

function open(load: (upload: Upload, options: LoadOptions) => Promise<Runner>, given: LoadOptions): Promise<Model> {
  const options = copyOptions(given);
  options.signal?.throwIfAborted();
  const opening = Upload.use(options, async (upload) => new LoadedModel(await load(upload, options), options));
  return abortable(opening, options.signal, (model) => model.dispose());
}

/**
 * Reads a model, and compiles it for the best backend that can run it. Call `dispose()` on the result when done.
 * @throws {TensorlaneError} if the file cannot be read, is not a valid model, or needs what is not supported.
 */
export async function loadModel(source: ModelSource, options: LoadOptions = {}): Promise<Model> {
  checkOptions("loadModel", options, LOAD_RULES);
  return open((upload, fixed) => withCache(source, fixed, (cached) => streamModel(source, upload, cached)), options);
}

const internals: Internals = {
  loadChecker,
  readSource: (source, options) => withCache(source, options, (cached) => readSource(source, cached)),
  withCache,
  isPath,
  fetchWhole,
  fetchExternal,
  readArchive,
  requireAttached,
  givenModule,
  locateNamed,
  compileFile: async (name, shipped, signal) =>
    givenModule(name.replace(".wasm", "")) ?? (await compileFile(locateNamed(name, shipped), signal)),
  async compileRecipe(recipe, threads) {
    const session = await Session.open(CoreModel.withFile(await loadCore(), recipe), { backend: "wasm", threads });
    const { inputs, outputs } = at(session.description.signatures, 0);
    return { inputs, outputs, run: session.runInto.bind(session), dispose: session.dispose.bind(session) };
  },
  async openRecipe(write, options) {
    checkOptions("buildModel", options, BUILD_RULES);
    return open(
      async (upload, { signal }) => upload.openRecipe(await write(await loadChecker(signal), upload)),
      options,
    );
  },
};

Object.defineProperty(loadModel, INTERNALS, { value: internals });
