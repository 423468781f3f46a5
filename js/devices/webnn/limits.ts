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

  /**
   * Answers src/backends/webnn/device.cpp. Most names are "method operand dataType rank", and ask whether the context takes such
   * an operand. `operand` is empty for "input", "constant" and "output".
   */
  answer(name: string): number {
    if (name === "prefersChannelsFirst") return Number(this.preferredInputLayout === "nchw");
    if (name === "maxTensorByteLength") return Number(this.#table.maxTensorByteLength ?? Infinity);
    const [method = "", operand, dataType = "", rank] = name.split(" ");
    const operands = this.#operands(method);
    const { dataTypes = [], rankRange } = (operand ? operands[operand] : (operands as OperandLimits)) ?? {};
    const { min = 0, max = Infinity } = rankRange ?? {};
    return Number(dataTypes.includes(dataType) && Number(rank) >= min && Number(rank) <= max);
  }

  #operands(method: string): Partial<Record<string, OperandLimits>> {
    return Object(this.#table[method]) as Partial<Record<string, OperandLimits>>;
  }
}
