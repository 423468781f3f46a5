import { type Converter, wrongValue } from "./idl.js";
import type { Result } from "./recipe.js";
import type { MLOperandDataType } from "./types.js";

const results = new WeakMap<object, Result>();

/** A tensor of a graph that is being built. */
export class MLOperand {
  /** @internal Only a builder makes one. */
  constructor(key?: unknown) {
    if (key !== results) throw new TypeError("Illegal constructor");
  }

  get dataType(): MLOperandDataType {
    return operand(this, "this").descriptor.dataType;
  }

  get shape(): readonly number[] {
    return operand(this, "this").descriptor.shape;
  }

  get [Symbol.toStringTag](): string {
    return "MLOperand";
  }
}

/** @internal */
export function makeOperand(result: Result): MLOperand {
  const made = new MLOperand(results);
  results.set(made, result);
  return made;
}

/** @internal */
export const operand: Converter<Result> = (value, name) => {
  const result = results.get(value as object);
  if (!result) throw wrongValue(name, "an operand of this builder", value);
  return result;
};
