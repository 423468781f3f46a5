// The errors of the other entry points. Their class comes from the main bundle: that of errors.ts would be a second
// one, which `instanceof` does not know.
import { TensorlaneError } from "#tensorlane";
import { problemWith, type Rules } from "../../util/rules.js";

export function badModel(message: string, cause?: unknown): TensorlaneError {
  return new TensorlaneError("invalid-model", message, cause === undefined ? {} : { cause });
}

export function unsupported(message: string): TensorlaneError {
  return new TensorlaneError("unsupported-operator", message);
}

export function badInput(message: string): TensorlaneError {
  return new TensorlaneError("invalid-input", message);
}

export function badOption(message: string): TensorlaneError {
  return new TensorlaneError("invalid-option", message);
}

/** That of options.ts, with the main bundle's class. */
export function checkOptions<Options extends object>(caller: string, options: Options, rules: Rules<Options>): void {
  const problem = problemWith(options, rules);
  if (problem) throw badOption(`${caller}: ${problem}`);
}
