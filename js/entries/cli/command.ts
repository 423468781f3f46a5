// What a file in commands/ provides.
import type { Options, Values } from "./arguments.js";
import type { FailureCode } from "./failure.js";

/** A command prints nothing itself. It returns its result both as JSON and as lines of text. */
export interface Result {
  json: object;
  /** Text from a model or a file must go through `shown` or `table` first. */
  lines: string[];
  /** Sets the exit code, for a result that reports a failure. */
  failure?: FailureCode | undefined;
}

/** Takes the result for one of many input files, which is printed at once. */
export type List = (entry: Pick<Result, "json" | "lines">) => void;

export interface Command<O extends Options = Options> {
  /** One line for the list of commands. */
  summary: string;
  /** The operands in the usage line, such as `<model> [input...]`. */
  operands: string;
  /** The paragraph of its help. */
  details: string;
  options: O;
  /** `asJson` says which form of the result is printed, so that the work for the other can be left out. */
  run(operands: string[], values: Values<O>, list: List, asJson: boolean): Promise<Result>;
}
