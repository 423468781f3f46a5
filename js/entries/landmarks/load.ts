import { loadModel, TensorlaneError } from "#tensorlane";
import { SOURCE_RULES, WORKING_RULES } from "../../api/options.js";
import type { LoadOptions, Model, ModelSource } from "../../types.js";
import { stoppingOnFailure } from "../../util/abort.js";
import { atLeast, flag, oneOf, problemWith, type Rule, type Rules } from "../../util/rules.js";
import { at, kindOf } from "../../util/values.js";
import { badOption, checkOptions } from "../shared/errors.js";
import { internals } from "../shared/internals.js";
import { readBundle } from "./bundle.js";
import { KINDS } from "./kinds/index.js";
import { LoadedLandmarker } from "./landmarker.js";
import { inspect } from "./setup.js";
import type { Landmarker, LandmarkerOptions, LandmarkModels } from "./types.js";

const kind = oneOf(...Object.keys(KINDS));
/** `loadModel` checks it. */
const model: Rule = ["a model's source", () => true];

const RULES: Rules<LandmarkerOptions> = {
  ...WORKING_RULES,
  ...SOURCE_RULES,
  max: atLeast(1),
  threshold: ["a number above 0, up to 1", (value) => typeof value === "number" && value > 0 && value <= 1],
  smooth: flag,
  kind,
};

const MODELS_RULES: Rules<LandmarkModels> = { kind, detector: model, landmarks: model, blendshapes: model };

function checkModels(models: LandmarkModels): LandmarkModels {
  const missing = (["kind", "detector", "landmarks"] as const).find((key) => (models[key] as unknown) === undefined);
  const problem = problemWith(models, MODELS_RULES) ?? (missing && `"${missing}" is missing`);
  if (problem) throw badOption(`loadLandmarker: in { kind, detector, landmarks }, ${problem}`);
  return models;
}

/** Reports the files' progress as that of one. It has a total once each of them has. */
function sharedProgress(count: number, onProgress: LoadOptions["onProgress"]): LoadOptions["onProgress"][] {
  const files = Array.from({ length: count }, () => ({ loaded: 0, total: NaN }));
  const sumOf = (key: "loaded" | "total") => files.reduce((sum, file) => sum + file[key], 0);
  return files.map(
    (file) =>
      onProgress &&
      (({ loaded, total = NaN }) => {
        Object.assign(file, { loaded, total });
        onProgress({ loaded: sumOf("loaded"), ...(sumOf("total") >= 0 && { total: sumOf("total") }) });
      }),
  );
}

/** Loads them all, or none. An error says which one failed. */
async function loadAll(
  sources: readonly (readonly [role: string, ModelSource])[],
  options: LoadOptions,
): Promise<Model[]> {
  const reporters = sharedProgress(sources.length, options.onProgress);
  const loads: Promise<Model>[] = [];
  try {
    return await stoppingOnFailure(options.signal, ({ signal }) =>
      Promise.all(
        sources.map(([role, source], index) => {
          loads.push(loadModel(source, { ...options, signal, onProgress: reporters[index] }));
          return at(loads, index).catch((cause: unknown) => {
            if (!(cause instanceof TensorlaneError) || cause === signal.reason) throw cause;
            throw new TensorlaneError(cause.code, `Cannot load ${role}: ${cause.message}`, { cause });
          });
        }),
      ),
    );
  } catch (error) {
    await Promise.allSettled(loads.map(async (load) => (await load).dispose()));
    throw error;
  }
}

async function assemble({ kind, ...sources }: LandmarkModels, options: LandmarkerOptions): Promise<Landmarker> {
  const { max = 1, threshold = 0.5, smooth = true, kind: wanted = kind, maxQueue = 1024, ...loading } = options;
  if (wanted !== kind) throw badOption(`loadLandmarker: the option "kind" differs from that of the models`);
  const models = await loadAll(
    [
      ["the model of landmarks", sources.landmarks],
      ["the detector", sources.detector],
      ...(sources.blendshapes === undefined ? [] : [["the model of blendshapes", sources.blendshapes] as const]),
    ],
    loading,
  );
  try {
    const { count, ...inputs } = inspect(kind, {
      landmarks: at(models, 0),
      detector: at(models, 1),
      blendshapes: models[2],
    });
    const setup = { kind, ...inputs, hasBlendshapes: models.length > 2, max, threshold, smooth };
    return new LoadedLandmarker({ models, setup, count, maxQueue });
  } catch (error) {
    await Promise.all(models.map((each) => each.dispose()));
    throw error;
  }
}

/**
 * Loads MediaPipe's landmarker of faces, hands or poses, from a `.task` bundle or from its separate models. Call `dispose()`
 * on the result when done.
 * @throws {TensorlaneError} if a file cannot be read, is damaged, or is not a model of that kind.
 */
export async function loadLandmarker(
  source: ModelSource | LandmarkModels,
  options: LandmarkerOptions = {},
): Promise<Landmarker> {
  checkOptions("loadLandmarker", options, RULES);
  if (kindOf(source) === "Object") return assemble(checkModels(source as LandmarkModels), options);
  const { cache, fetch, onProgress, ...rest } = options;
  // A cache keeps the bundle only once its models have loaded.
  return internals().withCache(source, { cache, fetch, onProgress, signal: rest.signal }, async (reading) => {
    const bundle = await internals().readSource(source as ModelSource, reading);
    return assemble(await readBundle(bundle, rest.kind), rest);
  });
}
