// The class comes from the main bundle. That of ../errors.js would be a second one, which `instanceof` does not know.
import { TensorlaneError } from "#tensorlane";
import { problemWith, type Rules } from "../rules.js";

export function badModel(message: string, cause?: unknown): TensorlaneError {
  return new TensorlaneError("invalid-model", message, cause === undefined ? {} : { cause });
}

export function unsupported(message: string): TensorlaneError {
  return new TensorlaneError("unsupported-operator", message);
}

export function checkOptions<Options extends object>(caller: string, options: Options, rules: Rules<Options>): void {
  const problem = problemWith(options, rules);
  if (problem) throw new TensorlaneError("invalid-option", `${caller}: ${problem}`);
}
