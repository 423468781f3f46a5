// Tensors whose data stays in wasm memory until a program reads it.
import { Tensor } from "onnxruntime-common";
import type { KeptTensor } from "../../tensor/kept.js";
import { elementCount } from "../../tensor/dtypes.js";
import { toTensor } from "./tensors.js";

const unread = new WeakMap<object, KeptTensor>();

/**
 * The class has its data in the field `cpuData`, which here fetches it. From then on the tensor is an ordinary one, since
 * the program may change the data. Disposing of a tensor sets that field too.
 */
export function toLazyTensor(kept: KeptTensor): Tensor {
  const { dtype, shape, store } = kept;
  const fields = { dataLocation: "cpu", type: dtype, dims: [...shape], size: elementCount(shape) };
  const tensor = Object.assign(Object.create(Tensor.prototype) as Tensor, fields);
  const set = (value: unknown) => {
    Object.defineProperty(tensor, "cpuData", { value, writable: true });
    unread.delete(tensor);
    store.release();
    return value;
  };
  unread.set(tensor, kept);
  return Object.defineProperty(tensor, "cpuData", {
    configurable: true,
    enumerable: true,
    get: () => set(toTensor(kept.read()).data),
    set,
  });
}

/** Gives what a feed keeps, unless its data has been read, or the program has given it another shape or type. */
export function keptIn(feed: unknown): KeptTensor | undefined {
  const tensor = Object(feed) as Tensor;
  const kept = unread.get(tensor);
  return kept && kept.dtype === tensor.type && String(kept.shape) === String(tensor.dims) ? kept : undefined;
}
