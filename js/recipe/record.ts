// Turns a function that builds a graph into a recipe. In a browser it is also a file of its own, for `runtime.build`.
import { record } from "../idl/convert.js";
import type { Build } from "../idl/types.js";
import { describeValue, kindOf } from "../util/values.js";
import type { Checker } from "../wasm/checker.js";
import { Builder } from "./builder.js";
import { operand } from "./call.js";
import { Recipe } from "./recipe.js";

export async function recordGraph(build: Build, checker: Checker, uploadedSize = 0): Promise<Uint8Array[]> {
  const { TensorlaneError } = checker;
  const refuse = (message: string, cause?: Error) =>
    new TensorlaneError(cause instanceof TensorlaneError ? cause.code : "invalid-model", message);
  if (typeof build !== "function") throw refuse(`A model is built by a function, not by ${describeValue(build)}`);
  const recipe = new Recipe(checker);
  const builder = new Builder(recipe, {
    refuse,
    refusesUnknownOptions: true,
    requireOpen(method) {
      if (recipe.isFinished) throw new TensorlaneError("disposed", `${method}: the builder's model has been built`);
    },
  });
  const outputs = await build(builder);
  try {
    const named = kindOf(outputs) === "MLOperand" ? { output: outputs } : outputs;
    if (kindOf(named) !== "Object")
      throw new TypeError(`it must return its outputs by name, not ${describeValue(named)}`);
    return recipe.finish(record(operand)(named, "outputs"), false, uploadedSize);
  } catch (cause) {
    throw refuse(`The function that builds the model: ${(cause as Error).message}`);
  }
}
