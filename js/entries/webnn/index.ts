// The entry point "tensorlane/webnn": the standard API, computed in wasm. Everything that it exports is public API, and
// must stay compatible.
export type { MLOperand } from "../../idl/operand.js";
export type {
  MLInputOperandLayout,
  MLNumber,
  MLOperandDataType,
  MLOperandDescriptor,
  MLOpSupportLimits,
  MLTensorLimits,
} from "../../idl/types.js";
export { MLGraphBuilder } from "./builder.js";
export type { MLContext, MLNamedTensors, MLTensorDescriptor } from "./context.js";
export type { MLGraph } from "./graph.js";
export { install } from "./install.js";
export { ml, type ML, type MLContextOptions } from "./ml.js";
export type { MLTensor } from "./tensor.js";
