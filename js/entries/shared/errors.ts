// The errors of the entry points other than the main one. They use the main bundle's class: importing js/errors.ts
// would bundle a second copy, which `instanceof` would not recognize.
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

/** Does what `checkOptions` in js/api/options.ts does, but throws the main bundle's class. */
export function checkOptions<Options extends object>(caller: string, options: Options, rules: Rules<Options>): void {
  const problem = problemWith(options, rules);
  if (problem) throw badOption(`${caller}: ${problem}`);
}
