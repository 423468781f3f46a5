// Reads the settings of onnxruntime that mean something to Tensorlane. All others are accepted, and have no effect.
import { env, type InferenceSession } from "onnxruntime-common";
import { quoted } from "../../errors.js";
import type { LoadOptions } from "../../types.js";
import { isWholeNumber, MAX_THREADS } from "../../util/rules.js";
import { describeValue } from "../../util/values.js";
import { badOption } from "../shared/errors.js";

type SessionOptions = InferenceSession.SessionOptions;
type Provider = InferenceSession.ExecutionProviderOption & InferenceSession.WebNNContextOptions;

/** The sizes that a program has fixed, by the names of their axes. */
export type Overrides = ReadonlyMap<string, number>;

const CPU_PROVIDERS = ["cpu", "wasm", "xnnpack"];

export function providersOf({ executionProviders }: SessionOptions): Provider[] {
  return (executionProviders ?? []).map((provider) => (typeof provider === "string" ? { name: provider } : provider));
}

/** Providers are in the order of preference. Any accelerator means "auto", which falls back to wasm as onnxruntime does. */
function placementOf(options: SessionOptions): LoadOptions {
  const providers = providersOf(options);
  if (providers[0] && CPU_PROVIDERS.includes(providers[0].name)) return { backend: "wasm" };
  return { device: providers.find(({ name }) => name === "webnn")?.deviceType };
}

/** In onnxruntime, zero leaves the choice to the runtime, and so does a value that makes no sense. */
function threadsOf({ intraOpNumThreads }: SessionOptions): LoadOptions["threads"] {
  const wanted = [intraOpNumThreads, env.wasm.numThreads].find((count) => isWholeNumber(count, 1, Infinity));
  return wanted && Math.min(wanted, MAX_THREADS);
}

function externalDataOf({ externalData }: SessionOptions): LoadOptions["externalData"] {
  const files = externalData?.map((file) => (typeof file === "string" ? { path: file, data: file } : file));
  return files && Object.fromEntries(files.map(({ path, data }) => [path, data]));
}

export function loadOptionsOf(options: SessionOptions): LoadOptions {
  return {
    ...placementOf(options),
    threads: threadsOf(options),
    // As in onnxruntime-web, only a page's own thread uses a proxy.
    worker: env.wasm.proxy === true && typeof document === "object",
    maxQueue: Infinity,
    externalData: externalDataOf(options),
  };
}

export function checkOverrides({ freeDimensionOverrides }: SessionOptions): Overrides {
  const overrides = new Map(Object.entries(freeDimensionOverrides ?? {}));
  for (const [name, size] of overrides) {
    if (!isWholeNumber(size, 0, Infinity))
      throw badOption(`freeDimensionOverrides: ${quoted(name)} must be a size, not ${describeValue(size)}`);
  }
  return overrides;
}
