// How layers reach a builder, which in a page that calls `runtime.build` comes from another bundle than they do.
import type { MLOperand } from "../idl/operand.js";
import type { NumericType } from "../tensor/dtypes.js";

/** A builder has a method under this key. It is no part of the API. */
export const RECORD = Symbol.for("tensorlane.record");

export interface InnerWeight {
  dataType: NumericType;
  shape: readonly number[];
  /** Not copied until the graph is finished. */
  bytes: Uint8Array;
}

export interface InnerCall {
  /** Of an input. */
  name?: string;
  label?: string;
  /** Each is an operand, or a function that gives an `InnerWeight`. The names of weights start with a colon. */
  operands?: [name: string, value: unknown][];
  arguments: Record<string, unknown>;
}

export interface InnerBuilder {
  /** What `describeCall` throws becomes the builder's kind of error. */
  [RECORD](method: string, describeCall: () => InnerCall): MLOperand;
}
