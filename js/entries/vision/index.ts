// The entry point "tensorlane/vision". Everything that it exports is public API, and must stay compatible.
export { calibrate } from "./calibration.js";
export { classify } from "./classify.js";
export { decodeImage } from "./decode.js";
export { detect } from "./detection/detect.js";
export type * from "./detection/types.js";
export { segment } from "./segmentation/segment.js";
export type * from "./segmentation/types.js";
export type * from "./task-types.js";
export { imageToTensor } from "./tensor.js";
export type * from "./types.js";
