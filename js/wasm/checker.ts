import { TensorlaneError } from "../errors.js";
import type { MLOperandDescriptor, MLOpSupportLimits } from "../idl/types.js";
import { loadCore, loadModule } from "./instance.js";

export interface Checker {
  /** Takes what `writeCall` gives. See `check_call` in src/formats/recipe/importer.h. */
  check(call: Uint8Array): MLOperandDescriptor[];
  supportLimits(): MLOpSupportLimits;
  TensorlaneError: typeof TensorlaneError;
}

export async function loadChecker(signal?: AbortSignal): Promise<Checker> {
  await loadModule(signal);
  const instance = await loadCore();
  return {
    check(call) {
      instance.writeText(call);
      return JSON.parse(instance.guard((core) => core.checkCall())) as MLOperandDescriptor[];
    },
    supportLimits: () => JSON.parse(instance.guard((core) => core.supportLimits())) as MLOpSupportLimits,
    TensorlaneError,
  };
}
