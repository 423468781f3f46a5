// The entry point "tensorlane/bert". Whatever it exports is kept for good.
export { loadBert } from "./load.js";
export type * from "./types.js";
