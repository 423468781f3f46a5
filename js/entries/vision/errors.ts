import { TensorlaneError } from "#tensorlane";
import { quoted } from "../../errors.js";
import { typeText } from "../../tensor/dtypes.js";
import type { ImageInfo } from "./types.js";

export const UNNAMED = "The image";

/** Completes a sentence about an image that the page may not read. */
export const CROSS_ORIGIN = "comes from another origin. Serve it with CORS, and set crossOrigin before it loads";

/** Wraps what a decoder, a canvas or the file system threw. */
export function wrapped(code: TensorlaneError["code"], problem: string, cause: unknown): TensorlaneError {
  if (cause instanceof TensorlaneError) return cause;
  const { message = String(cause) } = Object(cause) as Partial<Error>;
  return new TensorlaneError(code, `${problem}: ${message}`, { cause });
}

/** The start of a message, as in `The input "image" is uint8[1,8,8,3]`. */
export function describeInput(info: ImageInfo): string {
  return `The input ${info.name === undefined ? "" : `${quoted(info.name)} `}is ${typeText(info)}`;
}
