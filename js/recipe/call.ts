// One call of a builder's method, as a recipe records it.
import type { Converter } from "../idl/convert.js";
import { stateOf } from "../idl/operand.js";
import type { MLOperandDescriptor } from "../idl/types.js";

export interface Call {
  method: string;
  label: string;
  /** The operands, in the order of the method's signature. The items of a list share its name. */
  operands: [name: string, result: Result][];
  /** Each is a boolean, a number, a bigint, a string, an array of numbers or of strings, or an object of these. */
  arguments: Record<string, unknown>;
  /** The name of an input. */
  name?: string;
  /** Gives a constant's bytes, or their offset if they have been uploaded. */
  data?: () => Uint8Array | number;
}

/** One result of one call. */
export class Result {
  /** The `Recipe` that recorded the call. It is only compared. */
  readonly recipe: object;
  readonly call: number;
  readonly index: number;
  readonly descriptor: MLOperandDescriptor;

  constructor(recipe: object, call: number, index: number, { dataType, shape }: MLOperandDescriptor) {
    this.recipe = recipe;
    this.call = call;
    this.index = index;
    this.descriptor = { dataType, shape: Object.freeze(shape) };
  }
}

/** Converts an `MLOperand` into the result that it stands for. */
export const operand = stateOf as Converter<Result>;
