// Tensors whose data stays in wasm memory until a program reads it.
import { Tensor } from "onnxruntime-common";
import { elementCount } from "../../tensor/dtypes.js";
import type { KeptTensor } from "../../tensor/kept.js";
import { toTensor } from "./tensors.js";

const PROTOTYPE = Tensor.prototype as Tensor;

const CONTENTS = Symbol("contents");

/** It has the kept tensor until the data is read or replaced. From then on the data is the program's, which may change it. */
interface Contents {
  kept: KeptTensor | undefined;
  data: unknown;
}

type LazyTensor = Tensor & { [CONTENTS]: Contents };

let hidesCaches = false;

/**
 * In Node, transformers.js tests the private field `cpuData` of each feed for a Float16Array, which would fetch every
 * cache in every step. After this call, a cache is fetched only through the public `data`.
 */
export function hideUnreadCaches(): void {
  hidesCaches = true;
}

/** Whether an output is one of the feeds, made longer along one of several axes. */
function isCache({ dtype, shape }: KeptTensor, feeds: readonly Tensor[]): boolean {
  const isShorter = ({ type, dims }: Tensor) =>
    type === dtype &&
    dims.length === shape.length &&
    dims.filter((size, axis) => size !== shape[axis]).length === 1 &&
    elementCount(dims) < elementCount(shape);
  return shape.length > 2 && feeds.some(isShorter);
}

function replace(this: LazyTensor, data: unknown): void {
  const contents = this[CONTENTS];
  contents.kept?.store.release();
  contents.kept = undefined;
  contents.data = data;
}

function fetch(this: LazyTensor): unknown {
  const { kept } = this[CONTENTS];
  if (kept) replace.call(this, toTensor(kept.read()).data);
  return this[CONTENTS].data;
}

// The class has its data in the field `cpuData`, which disposing of a tensor sets. All tensors share these accessors,
// since V8 would keep a tensor's own closures, and so its data, until a full collection.
const FETCHED: PropertyDescriptorMap = { cpuData: { enumerable: true, get: fetch, set: replace } };
const HIDDEN: PropertyDescriptorMap = {
  cpuData: {
    enumerable: true,
    get(this: LazyTensor) {
      return this[CONTENTS].data;
    },
    set: replace,
  },
  data: {
    enumerable: true,
    get(this: LazyTensor) {
      return fetch.call(this) ?? Reflect.get(PROTOTYPE, "data", this);
    },
  },
};

export function toLazyTensor(kept: KeptTensor, feeds: readonly Tensor[]): Tensor {
  const { dtype, shape } = kept;
  const fields = { dataLocation: "cpu", type: dtype, dims: [...shape], size: elementCount(shape) };
  const tensor = Object.assign(Object.create(PROTOTYPE) as Tensor, fields);
  // A framework that wraps a tensor in proxies leaves a sealed object alone.
  Object.defineProperty(tensor, CONTENTS, { value: Object.seal({ kept, data: undefined }) });
  return Object.defineProperties(tensor, hidesCaches && isCache(kept, feeds) ? HIDDEN : FETCHED);
}

/** Gives what a feed keeps, unless its data has been read, or the program has given it another shape or type. */
export function keptIn(feed: unknown): KeptTensor | undefined {
  const { [CONTENTS]: contents, type, dims } = Object(feed) as Partial<LazyTensor>;
  const kept = contents?.kept;
  return kept && kept.dtype === type && String(kept.shape) === String(dims) ? kept : undefined;
}
