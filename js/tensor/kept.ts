// Outputs that stay in wasm memory, so that they can be the next run's inputs without a copy.
import type { Tensor } from "../types.js";
import { ARRAYS, elementCount, itemsPerElement, type NumericType } from "./dtypes.js";

/** A tensor's bytes with one axis moved to the front. A cache that grows along it has all its shorter forms as prefixes. */
export interface Rows {
  axis: number;
  bytes: Uint8Array;
}

/** The memory of one or more kept tensors. */
export interface Store {
  /** The view is stale after the next call into wasm. */
  rows(): Rows;
  retain(): void;
  release(): void;
}

export class KeptTensor {
  readonly dtype: NumericType;
  readonly shape: readonly number[];
  readonly store: Store;

  /** Whoever makes one must release its store. */
  constructor(dtype: NumericType, shape: readonly number[], store: Store) {
    this.dtype = dtype;
    this.shape = shape;
    this.store = store;
    store.retain();
  }

  /** This copies it, for a run that cannot read the store. */
  get data(): Tensor["data"] {
    return this.read().data;
  }

  /** Gives a copy of the tensor, in the ordinary layout. */
  read(): Tensor {
    const { dtype, shape } = this;
    const type = ARRAYS[dtype];
    const target = new Uint8Array(elementCount(shape) * itemsPerElement(dtype) * type.BYTES_PER_ELEMENT);
    const { axis, bytes } = this.store.rows();
    const [outer, length] = [elementCount(shape.slice(0, axis)), shape[axis] ?? 1];
    const block = target.length / outer / length;
    if (outer === 1) target.set(bytes.subarray(0, target.length));
    for (let from = 0; outer > 1 && from < outer * length; from++) {
      const to = (from % outer) * length + Math.floor(from / outer);
      target.set(bytes.subarray(from * block, (from + 1) * block), to * block);
    }
    return { dtype, data: new type(target.buffer), shape: [...shape] } as Tensor;
  }
}
