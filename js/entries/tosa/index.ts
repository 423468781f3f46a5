// The entry point "tensorlane/tosa". Whatever it exports is kept for good.
export { checkTosa, exportTosa } from "./export.js";
export type * from "./types.js";
