import { TensorlaneError } from "../errors.js";
import type { MLOperandDescriptor, MLOpSupportLimits } from "../idl/types.js";
import type { NumericType } from "../tensor/dtypes.js";
import { loadCore, loadModule } from "./instance.js";

/** See `read_header` in src/formats/safetensors/header.h. */
export interface StoredTensor {
  name: string;
  dtype: NumericType;
  shape: number[];
  start: number;
  end: number;
}

export interface Checker {
  /** See `check_call` in src/formats/recipe/importer.h. */
  check(call: object): MLOperandDescriptor[];
  supportLimits(): MLOpSupportLimits;
  readSafetensorsHeader(header: Uint8Array, dataSize: number): StoredTensor[];
  TensorlaneError: typeof TensorlaneError;
}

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
