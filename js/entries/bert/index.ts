// The entry point "tensorlane/bert". Everything that it exports is public API, and must stay compatible.
export { loadBert } from "./load.js";
export type * from "./types.js";
