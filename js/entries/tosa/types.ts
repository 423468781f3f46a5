import type { InspectOptions } from "../../types.js";

export interface TosaOptions extends InspectOptions {
  /** The shapes of inputs, by name. They must fit the declared ones. Without this, a dynamic size is the one that the file stores, or in ONNX 1. */
  shapes?: Readonly<Record<string, readonly number[]>> | undefined;
  /** The entry point to export. Default: the first. */
  signature?: string | undefined;
}

/** Something in a model that an export cannot express. Both texts are for people, and may change. */
export interface TosaObstacle {
  /** The operator, as in `#61 TOPK_V2` or `TopK "scores"`, or an input or an output, as in `input "text"`. */
  operator: string;
  reason: string;
}
