// The entry point "tensorlane". Whatever it exports is kept for good.
export { TensorlaneError, type ErrorCode } from "./errors.js";
export { assetUrls, configure } from "./assets.js";
export { diagnose } from "./diagnose.js";
export { inspectModel } from "./inspect.js";
export { loadModel } from "./load.js";
export { probeCapabilities } from "./probe.js";
export { dequantize, quantize } from "./quantization.js";
export { createRuntime } from "./runtime.js";
export type * from "./types.js";
