// Replays the calls that the core has planned. It knows no operator: see src/backends/webnn.
import { at } from "../../util/values.js";
import type { Descriptor, MLGraph, MLGraphBuilder, MLOperand } from "./types.js";

/** An input or an output of the WebNN graph, and its index among the segment's. */
export interface Binding {
  name: string;
  index: number;
  descriptor: Descriptor;
}

export interface Plan {
  /** Among the arguments, `{ $operand }` is the result of an earlier call, and `{ $constant }` is data in the core. */
  calls: { method: string; args: unknown[] }[];
  inputs: Binding[];
  outputs: (Binding & { operand: unknown })[];
}

/** `constant` gives the data of a `$constant`, which WebNN copies at once. */
export function build(plan: Plan, builder: MLGraphBuilder, constant: (index: number) => Uint8Array): Promise<MLGraph> {
  const operands: MLOperand[] = [];
  const resolve = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(resolve);
    if (typeof value !== "object" || value === null) return value;
    if ("$operand" in value) return at(operands, value.$operand as number);
    if ("$constant" in value) return constant(value.$constant as number);
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, resolve(member)]));
  };
  for (const { method, args } of plan.calls) {
    const call = builder[method];
    if (!call) throw new Error(`MLGraphBuilder has no method ${method}`);
    operands.push(call.apply(builder, args.map(resolve)));
  }
  return builder.build(
    Object.fromEntries(plan.outputs.map(({ name, operand }) => [name, resolve(operand) as MLOperand])),
  );
}
