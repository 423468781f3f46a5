// What the other entry points need of the main bundle, which has the only wasm instance. It is no part of the API.
import type { TensorlaneError } from "./errors.js";
import type { MLOperandDescriptor, MLOpSupportLimits } from "./graph/types.js";
import type { BuildOptions, Model } from "./types.js";

/** `loadModel` has the `Internals` under this key. It also marks our own `ml`. */
export const INTERNALS = Symbol.for("tensorlane.internals");

export interface Checker {
  /** See `check_call` in src/formats/recipe/importer.h. */
  check(call: object): MLOperandDescriptor[];
  supportLimits(): MLOpSupportLimits;
  TensorlaneError: typeof TensorlaneError;
}

export interface Internals {
  loadChecker(signal?: AbortSignal): Promise<Checker>;
  openRecipe(
    caller: string,
    write: (checker: Checker) => Uint8Array | Promise<Uint8Array>,
    options: BuildOptions,
  ): Promise<Model>;
}
