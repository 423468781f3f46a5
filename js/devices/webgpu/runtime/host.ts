import type { TensorlaneError } from "../../../errors.js";

/** What the main bundle hands to this script, which a page imports apart from it. */
export interface Host {
  gpu: GPU;
  adapter: GPUAdapter;
  vendor: string;
  /** The compiled webgpu.wasm. */
  planner: WebAssembly.Module;
  /** Programs test errors with `instanceof`, so they must be of the main bundle's class. */
  Failure: typeof TensorlaneError;
}
