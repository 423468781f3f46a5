import { MLOperand } from "../../idl/operand.js";
import { withDeadline } from "../../util/deadline.js";
import { MLGraphBuilder } from "./builder.js";
import { MLContext } from "./context.js";
import { MLGraph } from "./graph.js";
import { ML, ml } from "./ml.js";
import { MLTensor } from "./tensor.js";

const PATIENCE_SECONDS = 5;

async function givesContexts(native: ML): Promise<boolean> {
  const destroy = (context: Partial<MLContext>) => context.destroy?.();
  try {
    destroy(await withDeadline(PATIENCE_SECONDS, native.createContext(), destroy));
    return true;
  } catch {
    return false;
  }
}

function define(object: object, name: string, value: unknown): void {
  Object.defineProperty(object, name, { value, writable: true, configurable: true });
}

/**
 * Makes this implementation `navigator.ml`, and its classes global, unless the platform's own creates contexts.
 * @returns whether `navigator.ml` is now this implementation.
 */
export async function install(): Promise<boolean> {
  const scope = globalThis as { navigator?: { ml?: ML } };
  const native = scope.navigator?.ml;
  if (native && native !== ml && (await givesContexts(native))) return false;
  define((scope.navigator ??= {}), "ml", ml);
  for (const [name, value] of Object.entries({ ML, MLContext, MLGraph, MLGraphBuilder, MLOperand, MLTensor }))
    define(globalThis, name, value);
  return true;
}
