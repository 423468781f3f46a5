import { type Converter, wrongValue } from "../../idl/convert.js";
import type { MLOperandDataType, MLOperandDescriptor } from "../../idl/types.js";
import { invalidState, requireKey, typeError } from "./errors.js";
import type { Timeline } from "./timeline.js";

/** @internal */
export interface TensorState {
  readonly timeline: Timeline;
  readonly descriptor: MLOperandDescriptor;
  readonly readable: boolean;
  readonly writable: boolean;
  readonly constant: boolean;
}

/** @internal */
export let tensorState: Converter<TensorState>;

export class MLTensor {
  readonly #state: TensorState;

  /** @internal Only a context makes one. */
  constructor(key: unknown, state: TensorState, bytes: Uint8Array) {
    requireKey(key);
    this.#state = state;
    state.timeline.bytes.set(state, bytes);
  }

  static {
    tensorState = (value, name) => {
      if (value instanceof MLTensor) return value.#state;
      throw wrongValue(name, "an MLTensor", value);
    };
  }

  get dataType(): MLOperandDataType {
    return this.#state.descriptor.dataType;
  }

  get shape(): readonly number[] {
    return this.#state.descriptor.shape;
  }

  get readable(): boolean {
    return this.#state.readable;
  }

  get writable(): boolean {
    return this.#state.writable;
  }

  get constant(): boolean {
    return this.#state.constant;
  }

  destroy(): void {
    this.#state.timeline.bytes.delete(this.#state);
  }

  get [Symbol.toStringTag](): string {
    return "MLTensor";
  }
}

/** @internal Throws unless the tensor is alive, and of this context. */
export function bytesIn(tensor: TensorState, timeline: Timeline, subject: () => string): Uint8Array {
  if (tensor.timeline !== timeline) throw typeError(`${subject()} is from another context`);
  const bytes = timeline.bytes.get(tensor);
  if (!bytes) throw invalidState(`${subject()} has been destroyed`);
  return bytes;
}
