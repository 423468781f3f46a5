import type { SourceOptions } from "../../types.js";

export interface TosaOptions extends SourceOptions {
  /** The shapes of inputs, by name. Without this, a dynamic size is the one that the file stores. */
  shapes?: Readonly<Record<string, readonly number[]>> | undefined;
  /** The entry point to export. Default: the first. */
  signature?: string | undefined;
}

/** Something in a model that an export cannot express. Both texts are for people, and may change. */
export interface TosaObstacle {
  /** The operator and its position, as in `#61 TOPK_V2`, or an input or an output, as in `input "text"`. */
  operator: string;
  reason: string;
}
