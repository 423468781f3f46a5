import type { Accepts } from "../../wasm/types.js";
import type { OperandLimits } from "./types.js";

/** What a context's `opSupportLimits()` says. */
export class Limits {
  readonly #table: Record<string, unknown>;

  constructor(table: Record<string, unknown>) {
    this.#table = table;
  }

  get preferredInputLayout(): "nchw" | "nhwc" {
    return this.#table.preferredInputLayout === "nchw" ? "nchw" : "nhwc";
  }

  get operators(): string[] {
    const takesAny = (operand: OperandLimits | undefined) => (operand?.dataTypes?.length ?? 0) > 0;
    return Object.keys(this.#table).filter((method) => Object.values(this.#operands(method)).some(takesAny));
  }

  readonly accepts: Accepts = (method, operand, dataType, rank) => {
    const operands = this.#operands(method);
    const { dataTypes = [], rankRange } = (operand ? operands[operand] : (operands as OperandLimits)) ?? {};
    return dataTypes.includes(dataType) && (!rankRange || (rank >= rankRange.min && rank <= rankRange.max));
  };

  #operands(method: string): Partial<Record<string, OperandLimits>> {
    return Object(this.#table[method]) as Partial<Record<string, OperandLimits>>;
  }
}
