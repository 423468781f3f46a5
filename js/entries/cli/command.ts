// What a file in commands/ provides.
import type { Options, Values } from "./arguments.js";
import type { FailureCode } from "./failure.js";

/** A command prints nothing itself: it gives its result in both forms. */
export interface Result {
  json: unknown;
  /** Text from a model or a file goes through `shown` or `table` first. */
  lines: string[];
  /** Sets the exit code, for a result that is bad news. */
  failure?: FailureCode | undefined;
}

export interface Command<O extends Options = Options> {
  /** One line, for the list of commands. */
  summary: string;
  /** As in `<model> [input...]`. */
  operands: string;
  /** The paragraph of its help. */
  details: string;
  options: O;
  run(operands: string[], values: Values<O>): Promise<Result>;
}
