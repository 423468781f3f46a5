// Errors, and the exit code of each.
import { getSystemErrorMap } from "node:util";
import { type ErrorCode, TensorlaneError } from "#tensorlane";
import { messageOf } from "../../errors.js";

export type FailureCode = ErrorCode | "write-failed" | "backends-differ" | "internal";

/** Any other failure exits with 1. */
const EXIT_CODES: Partial<Record<FailureCode, number>> = {
  "invalid-option": 2,
  "fetch-failed": 3,
  "write-failed": 3,
  "invalid-model": 4,
  "unsupported-operator": 5,
  "invalid-input": 6,
  "backends-differ": 7,
};

export const EXIT_CODE_HELP = `Exit codes: 0 done, 1 other failure, 2 wrong usage, 3 a file cannot be read or written,
4 invalid model, 5 unsupported model, 6 invalid input, 7 backends differ.`;

export const exitCodeOf = (code: FailureCode): number => EXIT_CODES[code] ?? 1;

export class Failure extends Error {
  readonly code: FailureCode;

  constructor(code: FailureCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** A failure that concerns one input file, so that a command on many of them goes on, whatever its code. */
export class FileFailure extends Failure {}

export const badUsage = (message: string): Failure => new Failure("invalid-option", message);

/** The flags do not suit this file, but may suit the next. */
export const badUsageForFile = (message: string): Failure => new FileFailure("invalid-option", message);

export const badInput = (message: string): Failure => new Failure("invalid-input", message);

/** Gives a message such as "no such file or directory", without the call and the path that Node adds. */
export function systemMessage(error: unknown): string {
  const { errno = 0 } = Object(error) as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? messageOf(error);
}

/** Only an unexpected error keeps its stack trace. */
export function explain(error: unknown): { code: FailureCode; message: string } {
  if (error instanceof Failure || error instanceof TensorlaneError) return { code: error.code, message: error.message };
  return { code: "internal", message: (Object(error) as Partial<Error>).stack ?? String(error) };
}
