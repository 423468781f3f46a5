// The entry point "tensorlane/vision". Everything that it exports is public API, and must stay compatible.
export { calibrate } from "./calibration.js";
export { classify } from "./classify.js";
export { decodeImage } from "./decode.js";
export { imageToTensor } from "./tensor.js";
export type * from "./types.js";
