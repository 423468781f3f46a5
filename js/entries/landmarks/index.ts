// The entry point "tensorlane/landmarks". Everything that it exports is public API, and must stay compatible.
export { loadLandmarker } from "./load.js";
export type * from "./types.js";
