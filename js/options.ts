import { quoted, TensorlaneError } from "./errors.js";
import type { Configuration, DiagnoseOptions, LoadOptions, RunOptions, RuntimeOptions, SourceOptions } from "./types.js";
import { describeValue, kindOf } from "./values.js";

const MAX_THREADS = 64;

/** What an option must be, in words and as a test. */
type Rule = readonly [expected: string, accepts: (value: unknown) => boolean];
type Rules<Options> = Record<keyof Options, Rule>;

function oneOf(...choices: string[]): Rule {
  return [`one of ${quoted(...choices)}`, (value) => choices.includes(value as string)];
}

function isWholeNumber(value: unknown, least: number, most: number): boolean {
  return Number.isInteger(value) && (value as number) >= least && (value as number) <= most;
}

const flag: Rule = ["true or false", (value) => typeof value === "boolean"];
const callback: Rule = ["a function", (value) => typeof value === "function"];
const name: Rule = ["a string", (value) => typeof value === "string"];

function atLeast(least: number): Rule {
  return [`a whole number from ${least} up`, (value) => value === Infinity || isWholeNumber(value, least, Infinity)];
}

const signal: Rule = ["an AbortSignal", (value) => kindOf(value) === "AbortSignal"];

export const SOURCE_RULES: Rules<SourceOptions> = { fetch: callback, onProgress: callback, signal };

const BACKEND_RULES: Rules<Omit<DiagnoseOptions, keyof SourceOptions | "signature">> = {
  backend: oneOf("auto", "webnn", "wasm", "reference"),
  device: oneOf("gpu", "npu", "cpu"),
  threads: [
    `"auto" or a whole number from 1 to ${MAX_THREADS}`,
    (value) => value === "auto" || isWholeNumber(value, 1, MAX_THREADS),
  ],
  webnn: ["an object { ml, MLGraphBuilder }", (value) => "ml" in Object(value) && "MLGraphBuilder" in Object(value)],
};

const MODEL_RULES = { ...BACKEND_RULES, worker: flag, concurrency: atLeast(1), maxQueue: atLeast(0) };

export const LOAD_RULES: Rules<LoadOptions> = { ...MODEL_RULES, ...SOURCE_RULES };

export const CONFIGURE_RULES: Rules<Configuration> = { locateFile: callback };

export const RUN_RULES: Rules<RunOptions> = { signature: name, dequantize: flag, signal };

export const DIAGNOSE_RULES: Rules<DiagnoseOptions> = { ...BACKEND_RULES, ...SOURCE_RULES, signature: name };

export const RUNTIME_RULES: Rules<RuntimeOptions> = {
  ...MODEL_RULES,
  fetch: callback,
  onProgress: callback,
  maxModels: atLeast(0),
  maxBytes: atLeast(0),
};

/** Throws for an unknown option, or a wrong value. An option that is `undefined` counts as absent. */
export function checkOptions<Options extends object>(caller: string, options: Options, rules: Rules<Options>): void {
  const refuse = (problem: string) => new TensorlaneError("invalid-option", `${caller}: ${problem}`);
  if (kindOf(options) !== "Object") throw refuse(`the options must be an object, not ${describeValue(options)}`);
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name)) {
      throw refuse(`there is no option ${quoted(name)}. The options are ${quoted(...Object.keys(rules))}`);
    }
    const [expected, accepts] = rules[name as keyof Options];
    if (value !== undefined && !accepts(value)) {
      throw refuse(`the option ${quoted(name)} must be ${expected}, not ${describeValue(value)}`);
    }
  }
}
