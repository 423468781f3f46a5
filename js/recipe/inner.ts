// The interface by which layers reach a builder. In a page that calls `runtime.build`, the builder and the layers come
// from different bundles.
import type { MLOperand } from "../idl/operand.js";
import type { NumericType } from "../tensor/dtypes.js";

/** A builder has a method under this key. It is not part of the API. */
export const RECORD = Symbol.for("tensorlane.record");

export interface InnerWeight {
  dataType: NumericType;
  shape: readonly number[];
  /** These bytes are not copied until the graph is finished. */
  bytes: Uint8Array | number;
}

const PADDING = new Uint8Array(16);

/** Each constant of a recipe starts at a multiple of 16 bytes. This gives the bytes that lead up to the next. */
export const paddingAfter = (length: number) => PADDING.subarray(0, -length & (PADDING.length - 1));

/** A layer's weight whose bytes were written to wasm before the recipe was. */
export class UploadedTensor implements InnerWeight {
  readonly dataType: NumericType;
  readonly shape: readonly number[];
  /** The offset into the recipe's data. */
  readonly bytes: number;

  constructor(dataType: NumericType, shape: readonly number[], offset: number) {
    this.dataType = dataType;
    this.shape = shape;
    this.bytes = offset;
  }
}

export interface InnerCall {
  /** The name of an input. */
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
