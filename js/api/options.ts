import { TensorlaneError } from "../errors.js";
import type {
  BuildOptions,
  Configuration,
  DiagnoseOptions,
  InspectOptions,
  LoadOptions,
  RunOptions,
  RuntimeOptions,
  SourceOptions,
} from "../types.js";
import {
  atLeast,
  cache,
  callback,
  externalData,
  flag,
  name,
  oneOf,
  problemWith,
  type Rules,
  shapes,
  signal,
  threads,
} from "../util/rules.js";
import { kindOf } from "../util/values.js";

export const SOURCE_RULES: Rules<SourceOptions> = { cache, fetch: callback, onProgress: callback, signal };

export const INSPECT_RULES: Rules<InspectOptions> = { shapes: shapes(-1), externalData, ...SOURCE_RULES };

const BACKEND_RULES: Rules<Omit<DiagnoseOptions, keyof InspectOptions | "signature">> = {
  // The table of devices would bring their code into each bundle that checks options.
  backend: oneOf("auto", "webnn", "webgpu", "wasm", "reference"),
  device: oneOf("gpu", "npu", "cpu"),
  threads,
  gpu: ["a GPU, as navigator.gpu is", (value) => "requestAdapter" in Object(value)],
  webnn: ["an object { ml, MLGraphBuilder }", (value) => "ml" in Object(value) && "MLGraphBuilder" in Object(value)],
};

export const WORKING_RULES = { ...BACKEND_RULES, worker: flag, maxQueue: atLeast(0) };

const MODEL_RULES = { ...WORKING_RULES, concurrency: atLeast(1) };

export const LOAD_RULES: Rules<LoadOptions> = { ...MODEL_RULES, ...INSPECT_RULES };

export const BUILD_RULES: Rules<BuildOptions> = { ...MODEL_RULES, signal };

export const CONFIGURE_RULES: Rules<Configuration> = {
  locateFile: callback,
  wasm: [
    "a WebAssembly.Module, or a list of them",
    (value) => [value].flat().every((each) => kindOf(each) === "WebAssembly.Module"),
  ],
};

export const RUN_RULES: Rules<RunOptions> = { signature: name, dequantize: flag, signal };

export const DIAGNOSE_RULES: Rules<DiagnoseOptions> = { ...BACKEND_RULES, ...INSPECT_RULES, signature: name };

export const RUNTIME_RULES: Rules<RuntimeOptions> = {
  ...MODEL_RULES,
  cache,
  fetch: callback,
  onProgress: callback,
  maxModels: atLeast(0),
  maxBytes: atLeast(0),
};

/** Copies the options, since the caller may change them while a file is being read. */
export function copyOptions<Options extends InspectOptions>(options: Options): Options {
  const shapes = Object.entries(options.shapes ?? {}).map(([input, shape]) => [input, [...shape]] as const);
  return { ...options, shapes: Object.fromEntries(shapes), externalData: { ...options.externalData } };
}

/** Throws for an unknown option, or a wrong value. An option that is `undefined` counts as absent. */
export function checkOptions<Options extends object>(caller: string, options: Options, rules: Rules<Options>): void {
  const problem = problemWith(options, rules);
  if (problem) throw new TensorlaneError("invalid-option", `${caller}: ${problem}`);
}
