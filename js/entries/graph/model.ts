import type { Build } from "../../idl/types.js";
import { recordGraph } from "../../recipe/record.js";
import type { BuildOptions, Model } from "../../types.js";
import { internals } from "../shared/internals.js";

/**
 * Calls `build` with a builder that has WebNN's methods, and compiles what it returns as the model's outputs.
 * @throws {TensorlaneError} from an invalid call of the builder, unless `build` catches it.
 */
export function buildModel(build: Build, options: BuildOptions = {}): Promise<Model> {
  return internals().openRecipe((checker) => recordGraph(build, checker), options);
}
