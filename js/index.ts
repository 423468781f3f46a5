// The entry point "tensorlane". Everything that it exports is public API, and must stay compatible.
export { TensorlaneError, type ErrorCode } from "./errors.js";
export { assetUrls, configure } from "./api/configure.js";
export { diagnose } from "./api/diagnose.js";
export { inspectModel } from "./api/inspect.js";
export { loadModel } from "./api/load.js";
export { probeCapabilities } from "./api/probe.js";
export { dataOf } from "./tensor/data.js";
export { dequantize, quantize } from "./tensor/quantization.js";
export { createRuntime } from "./api/cache.js";
export type * from "./types.js";
