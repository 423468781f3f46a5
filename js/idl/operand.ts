import { type Converter, wrongValue } from "./convert.js";

export type MLOperandDataType =
  "float32" | "float16" | "int32" | "uint32" | "int64" | "uint64" | "int8" | "uint8" | "int4" | "uint4";

/** @internal What an operand stands for. A builder keeps more than this in it. */
export interface OperandState {
  readonly descriptor: { readonly dataType: MLOperandDataType; readonly shape: readonly number[] };
}

const states = new WeakMap<object, OperandState>();

/** A tensor of a graph that is being built. */
export class MLOperand {
  /** @internal Only a builder makes one. */
  constructor(key?: unknown) {
    if (key !== states) throw new TypeError("Illegal constructor");
  }

  get dataType(): MLOperandDataType {
    return stateOf(this, "this").descriptor.dataType;
  }

  get shape(): readonly number[] {
    return stateOf(this, "this").descriptor.shape;
  }

  get [Symbol.toStringTag](): string {
    return "MLOperand";
  }
}

/** @internal */
export function makeOperand(state: OperandState): MLOperand {
  const made = new MLOperand(states);
  states.set(made, state);
  return made;
}

/** @internal */
export const stateOf: Converter<OperandState> = (value, name) => {
  const state = states.get(value as object);
  if (!state) throw wrongValue(name, "an operand of this builder", value);
  return state;
};
