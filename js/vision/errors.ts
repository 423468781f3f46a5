import { TensorlaneError } from "#tensorlane";
import type { ImageInfo } from "./types.js";

export function badInput(message: string): TensorlaneError {
  return new TensorlaneError("invalid-input", message);
}

export function badOption(message: string): TensorlaneError {
  return new TensorlaneError("invalid-option", message);
}

/** For what a decoder, a canvas or the file system threw. */
export function wrapped(code: TensorlaneError["code"], problem: string, cause: unknown): TensorlaneError {
  if (cause instanceof TensorlaneError) return cause;
  const { message = String(cause) } = Object(cause) as Partial<Error>;
  return new TensorlaneError(code, `${problem}: ${message}`, { cause });
}

/** Names in a message, as in `"a", "b"`. */
export function quoted(...names: readonly string[]): string {
  return names.map((name) => JSON.stringify(name)).join(", ");
}

/** The start of a message, as in `The input "image" is uint8[1,8,8,3]`. */
export function describeInput({ name, dtype, shape }: ImageInfo): string {
  return `The input ${name === undefined ? "" : `${quoted(name)} `}is ${dtype}[${shape?.join() ?? "..."}]`;
}
