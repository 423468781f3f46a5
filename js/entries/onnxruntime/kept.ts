// Tensors whose data stays in wasm memory until a program reads it.
import { Tensor } from "onnxruntime-common";
import { elementCount } from "../../tensor/dtypes.js";
import type { KeptTensor } from "../../tensor/kept.js";
import { toTensor } from "./tensors.js";

const PROTOTYPE = Tensor.prototype as Tensor;

const unread = new WeakMap<object, KeptTensor>();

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

/**
 * The class has its data in the field `cpuData`, which here fetches it. From then on the data is the program's, which may
 * change it. Disposing of a tensor sets that field.
 */
export function toLazyTensor(output: KeptTensor, feeds: readonly Tensor[]): Tensor {
  const { dtype, shape } = output;
  const fields = { dataLocation: "cpu", type: dtype, dims: [...shape], size: elementCount(shape) };
  const tensor = Object.assign(Object.create(PROTOTYPE) as Tensor, fields);
  let data: unknown;
  const set = (value: unknown) => {
    data = value;
    unread.get(tensor)?.store.release();
    unread.delete(tensor);
  };
  const fetch = () => {
    const kept = unread.get(tensor);
    if (kept) set(toTensor(kept.read()).data);
    return data;
  };
  const isHidden = hidesCaches && isCache(output, feeds);
  unread.set(tensor, output);
  Object.defineProperty(tensor, "cpuData", { enumerable: true, get: isHidden ? () => data : fetch, set });
  if (isHidden)
    Object.defineProperty(tensor, "data", {
      enumerable: true,
      get: () => fetch() ?? Reflect.get(PROTOTYPE, "data", tensor),
    });
  return tensor;
}

/** Gives what a feed keeps, unless its data has been read, or the program has given it another shape or type. */
export function keptIn(feed: unknown): KeptTensor | undefined {
  const tensor = Object(feed) as Tensor;
  const kept = unread.get(tensor);
  return kept && kept.dtype === tensor.type && String(kept.shape) === String(tensor.dims) ? kept : undefined;
}
