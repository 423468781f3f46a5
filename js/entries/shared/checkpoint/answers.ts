// Interprets a server's response when it is not the file that was requested.
import type { TensorlaneError } from "../../../errors.js";
import type { RefusalError } from "../../../io/refusal.js";
import type { ModelFile } from "../../../io/source.js";

const MOST_COMPARED = 16_384;

export interface Answer {
  /** The HTTP status, which is 200 for an HTML page. */
  status: number;
  /** Whether the response says that this one file does not exist. */
  isNotFound: boolean;
  /** A summary that is equal for responses that say the same thing. */
  gist: string;
  /** The commit that a hub named. */
  commit?: string | null | undefined;
}

/**
 * Keeps the plain words, and the names of tags, attributes and keys. What differs between two requests is left out: a path, a nonce
 * or an identifier is an attribute's value, is long, or has a digit, a slash or a dot in it.
 */
function gistOf(status: number, text: string): string {
  const parts = text.replace(/=(?:"[^"]*"|'[^']*')/g, " ").split(/[\s<>"'=:,;{}]+/);
  return [status, ...parts.filter((part) => /^[\p{L}_-]{1,15}\p{P}?$/u.test(part))].join(" ");
}

/** Describes an HTML page, or the error of a read. Gives nothing if no server answered. */
export function answerIn(found: ModelFile | TensorlaneError): Answer | undefined {
  if ("bytes" in found) {
    const text = new TextDecoder().decode(found.bytes.subarray(0, MOST_COMPARED));
    return { status: 200, isNotFound: false, gist: gistOf(200, text) };
  }
  const { status, refusal } = Object(found.cause) as Partial<RefusalError>;
  if (status === undefined) return undefined;
  // A hub also answers 404 if the whole repository or revision is gone.
  const hubCode = refusal?.hubCode ?? "EntryNotFound";
  const isNotFound = status === 404 && hubCode === "EntryNotFound";
  return { status, isNotFound, gist: gistOf(status, `${hubCode} ${refusal?.text ?? ""}`), commit: refusal?.commit };
}
