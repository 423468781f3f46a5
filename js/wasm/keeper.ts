// Decides how long a model's kept outputs stay in wasm memory. The garbage collector does not know that memory, and
// programs seldom dispose of tensors. So a store that has not come back as an input for a while moves to JavaScript.
import { elementCount, itemsPerElement, type NumericType } from "../tensor/dtypes.js";
import type { CheckedInput } from "../tensor/inputs.js";
import { KeptTensor, type Rows, type Store } from "../tensor/kept.js";
import type { Tensor, TensorInfo } from "../types.js";
import { at } from "../util/values.js";
import type { CoreModel } from "./core-model.js";

/** A smaller output is copied at once, unless it is a cache that has grown. */
const LEAST_KEPT_BYTES = 4096;
/** So many sequences can take turns on one model without a copy. */
const MOST_IDLE_RUNS = 8;
const MOST_IDLE_BYTES = 2 ** 28;

class WasmStore implements Store {
  /** The number of the keeper's last run that gave or took it. */
  lastRun = 0;
  size = 0;
  readonly keeper: Keeper;
  /** This is 0 once it has left wasm memory. */
  #address: number;
  #copy: Rows | undefined;
  #users = 0;

  constructor(keeper: Keeper, address: number) {
    this.keeper = keeper;
    this.#address = address;
  }

  /** Gives 0 unless the store is in the memory of that model. */
  addressFor({ instance }: CoreModel): number {
    return instance === this.keeper.model.instance ? this.#address : 0;
  }

  rows(): Rows {
    if (this.#copy) return this.#copy;
    const { model } = this.keeper;
    const { bytes, shape } = at(model.tensorsIn(model.call("keptRows", this.#address)), 0);
    return { axis: at(shape, 0), bytes };
  }

  retain(): void {
    this.#users++;
  }

  release(): void {
    if (--this.#users === 0) this.#free();
  }

  evict(): void {
    const { axis, bytes } = this.rows();
    this.#copy = { axis, bytes: bytes.slice() };
    this.#free();
  }

  #free(): void {
    const address = this.#address;
    this.#address = 0;
    if (!this.keeper.stores.delete(this)) return;
    this.keeper.model.instance.guard((core) => {
      core.freeKept(address);
    });
  }
}

function storesOf(inputs: readonly CheckedInput[]): (WasmStore | undefined)[] {
  return inputs.map((input) =>
    input instanceof KeptTensor && input.store instanceof WasmStore ? input.store : undefined,
  );
}

export class Keeper {
  readonly model: CoreModel;
  /** Those in wasm memory. The last to be used comes last. */
  readonly stores = new Set<WasmStore>();
  #runs = 0;

  constructor(model: CoreModel) {
    this.model = model;
  }

  /** Makes room for a run, and gives the address of each input that is in wasm memory, or 0. It may be another model's. */
  begin(inputs: readonly CheckedInput[]): number[] {
    this.#runs++;
    const stores = storesOf(inputs);
    for (const store of stores) if (store?.keeper.stores.has(store)) store.keeper.#touch(store);
    let idleBytes = 0;
    for (const store of [...this.stores].reverse()) {
      if (store.lastRun === this.#runs) continue;
      idleBytes += store.size;
      if (this.#runs - store.lastRun > MOST_IDLE_RUNS || idleBytes > MOST_IDLE_BYTES) store.evict();
    }
    return stores.map((store) => store?.addressFor(this.model) ?? 0);
  }

  /** Finishes the run of a handle. An output shares the store of the input that it has extended. */
  finish(run: CoreModel, inputs: readonly CheckedInput[], outputs: readonly TensorInfo[]): (Tensor | KeptTensor)[] {
    const stores = new Map(storesOf(inputs).map((store) => [store?.addressFor(run), store]));
    return run.readOutputs(run.call("finishKeeping", LEAST_KEPT_BYTES), outputs).map((tensor, index) => {
      const address = tensor.data.length > 0 ? 0 : run.call("keepOutput", index);
      if (address === 0) return tensor;
      const { dtype, shape, data } = tensor as Tensor<NumericType>;
      const store = stores.get(address) ?? new WasmStore(this, address);
      stores.set(address, store);
      store.size = elementCount(shape) * itemsPerElement(dtype) * data.BYTES_PER_ELEMENT;
      store.keeper.#touch(store);
      return new KeptTensor(dtype, shape, store);
    });
  }

  /** Tensors outlive their model. */
  dispose(): void {
    for (const store of this.stores) store.evict();
  }

  #touch(store: WasmStore): void {
    store.lastRun = this.#runs;
    this.stores.delete(store);
    this.stores.add(store);
  }
}
