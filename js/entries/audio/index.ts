// The entry point "tensorlane/audio". Everything that it exports is public API, and must stay compatible.
export { classifyAudio } from "./classify.js";
export { decodeAudio } from "./decode.js";
export type * from "./types.js";
