// The entry point "tensorlane/tosa". Everything that it exports is public API, and must stay compatible.
export { checkTosa, exportTosa } from "./export.js";
export type * from "./types.js";
