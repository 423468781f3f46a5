import { TensorlaneError } from "../errors.js";
import type { MLOperandDescriptor, MLOpSupportLimits } from "../graph/types.js";
import type { Checker, StoredTensor } from "../internals.js";
import { loadCore, loadModule } from "./instance.js";

export async function loadChecker(signal?: AbortSignal): Promise<Checker> {
  await loadModule(signal);
  const instance = await loadCore();
  return {
    check: (call) =>
      JSON.parse(instance.guard((core) => core.checkCall(JSON.stringify(call)))) as MLOperandDescriptor[],
    supportLimits: () => JSON.parse(instance.guard((core) => core.supportLimits())) as MLOpSupportLimits,
    readSafetensorsHeader: (header, dataSize) =>
      JSON.parse(instance.guard((core) => core.readSafetensorsHeader(header, dataSize))) as StoredTensor[],
    TensorlaneError,
  };
}
