// The public types of `detect`. docs/detection.md is their manual.
import type { TaskOptions } from "../task-types.js";

/** The options of MediaPipe's `SsdAnchorsCalculator`, with its defaults. */
export interface AnchorOptions {
  /** One for each layer. Neighbouring layers with the same stride share a grid. */
  strides: readonly number[];
  /** The sizes of the first and the last layer's anchors, as fractions of the input. Needed unless `fixedSize` is set. */
  minScale?: number | undefined;
  maxScale?: number | undefined;
  /** Each layer has an anchor for each of these widths over heights. The default is `[1]`. */
  aspectRatios?: readonly number[] | undefined;
  /** The ratio of one more anchor, whose size is between its layer's and the next's. The default is 1, and 0 adds none. */
  interpolatedAspectRatio?: number | undefined;
  /** Gives the first layer just three anchors, as TensorFlow's SSD does. */
  reduceLowestLayer?: boolean | undefined;
  /** Makes every anchor as large as the input. */
  fixedSize?: boolean | undefined;
  /** Where in its cell an anchor's centre is. The default is `[0.5, 0.5]`. */
  offset?: readonly [x: number, y: number] | undefined;
}

export interface DetectOptions extends TaskOptions {
  /** How many detections to give at most. By default all are given. */
  top?: number | undefined;
  /** Two boxes whose intersection over union is above this are taken for one object. */
  overlap?: number | undefined;
  /** The form of a YOLO's output, if the model does not show it. `"yolov8"` is also that of YOLO11. */
  format?: "yolov5" | "yolov8" | "end-to-end" | undefined;
  /** How many keypoints a YOLO gives, and whether each is 2 or 3 numbers. */
  keypointShape?: readonly [count: number, numbers: number] | undefined;
  /** Gives each detection its `mask`, from a YOLO that segments. */
  masks?: boolean | undefined;
  /** For a raw head: each anchor's centre x and y, width and height, as fractions of the input, or how to make them. */
  anchors?: readonly number[] | Float32Array | Float64Array | AnchorOptions | undefined;
  /** Whether x or y comes first in each pair of a box's numbers. */
  boxOrder?: "xy" | "yx" | undefined;
  /** What a raw head's offsets are divided by. */
  boxScales?: readonly [x: number, y: number, width: number, height: number] | undefined;
  /** Whether a raw head gives sizes as multiples of the anchor's, or as the logarithms of those. */
  boxSizes?: "linear" | "log" | undefined;
  /** Whether a raw head's class 0 is the background, which is never reported. */
  hasBackground?: boolean | undefined;
}

/** In the upright image's pixels, from its top left corner. */
export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Keypoint {
  x: number;
  y: number;
  /** How likely the point is to be visible, if the model says. */
  score?: number;
}

export interface Detection {
  index: number;
  label?: string;
  score: number;
  /** It is clipped to the image. */
  box: Box;
  keypoints?: Keypoint[];
  /** The whole pixels that the box touches, in rows: 1 for the object, and 0 for the rest. */
  mask?: Box & { data: Uint8Array };
}
