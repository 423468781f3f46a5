// The entry point "tensorlane/graph". Everything that it exports is public API, and must stay compatible.
export { loadSafetensors } from "../shared/checkpoint/load.js";
export type * from "./layer-types.js";
export { layers, masks } from "./layers.js";
export { buildModel } from "./model.js";
export type { MLOperand } from "../../idl/operand.js";
export type * from "../../idl/types.js";
