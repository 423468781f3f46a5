// The entry point "tensorlane/vision". Whatever it exports is kept for good.
export { calibrate } from "./calibration.js";
export { classify } from "./classify.js";
export { imageToTensor } from "./tensor.js";
export type * from "./types.js";
