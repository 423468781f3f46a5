// The public types of `segment`. docs/detection.md is their manual.
import type { TaskOptions } from "../task-types.js";

export interface SegmentOptions extends TaskOptions {
  /** Whether the output's classes come last or first, for a shape that allows both. */
  outputLayout?: "nhwc" | "nchw" | undefined;
}

export interface Segmentation {
  /** The size of the upright image. */
  width: number;
  height: number;
  /** Each pixel's class, in rows. A model with one mask has two classes: 0 for the background, and 1 for its subject. */
  classes: Uint8Array;
  /** Computes each pixel's score for one class. */
  scores(index: number): Float32Array;
  /** The name of each class. */
  labels?: readonly string[];
}
