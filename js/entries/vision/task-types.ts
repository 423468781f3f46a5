// The public types that `detect` and `segment` share. docs/detection.md is their manual.
import type { RunOptions } from "../../types.js";
import type { ImageOptions } from "./types.js";

/** What turns an output's numbers into probabilities. With `"none"`, they are used as they are. */
export type Activation = "none" | "sigmoid" | "softmax";

export interface TaskOptions
  extends
    Pick<ImageOptions, "range" | "mean" | "std" | "fit" | "background" | "layout">,
    Pick<RunOptions, "signature" | "signal"> {
  /** The width and height to run at, or one number for both, if the model's input leaves them free. */
  size?: number | readonly [width: number, height: number] | undefined;
  /** The least score that counts. By default it is the model's own threshold, if it has one. */
  threshold?: number | undefined;
  /** The name of the output that holds the boxes or the masks, if it is not clear which does. */
  output?: string | undefined;
  /** The name of each class, instead of those in the model's metadata. */
  labels?: readonly string[] | undefined;
  /** What turns the model's scores into probabilities, if it does not say. */
  activation?: Activation | undefined;
}
