// What the entry point exports by name. Its default export holds the same.
export * from "onnxruntime-common";
export { listSupportedBackends } from "./backend.js";
export { install } from "./install.js";
