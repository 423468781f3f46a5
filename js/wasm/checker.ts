import { TensorlaneError } from "../errors.js";
import type { MLOperandDescriptor, MLOpSupportLimits } from "../recipe/types.js";
import type { Checker, StoredTensor } from "../api/internals.js";
import { loadCore, loadModule } from "./instance.js";

export async function loadChecker(signal?: AbortSignal): Promise<Checker> {
  await loadModule(signal);
  const instance = await loadCore();
  return {
    check(call) {
      instance.writeText(JSON.stringify(call));
      return JSON.parse(instance.guard((core) => core.checkCall())) as MLOperandDescriptor[];
    },
    supportLimits: () => JSON.parse(instance.guard((core) => core.supportLimits())) as MLOpSupportLimits,
    readSafetensorsHeader(header, dataSize) {
      instance.writeText(header);
      return JSON.parse(instance.guard((core) => core.readSafetensorsHeader(dataSize))) as StoredTensor[];
    },
    TensorlaneError,
  };
}
