/** The kinds of failure. The list may grow. */
export type ErrorCode =
  | "invalid-model"
  | "unsupported-operator"
  | "invalid-input"
  | "invalid-option"
  | "fetch-failed"
  | "backend-unavailable"
  | "backend-failed"
  | "limit-exceeded"
  | "out-of-memory"
  | "disposed";

/** What Tensorlane throws. Programs should test `code`: the message is for people, and may change. */
export class TensorlaneError extends Error {
  override readonly name = "TensorlaneError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(printable(message), options);
    this.code = code;
  }
}

/** Escapes the characters that a terminal would obey or that reorder text. Line breaks stay. */
export function printable(text: string): string {
  return text.replace(
    /(?!\n)[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Quotes names for a message, as in `"a", "b"`. */
export function quoted(...names: readonly string[]): string {
  return names.map((name) => JSON.stringify(name)).join(", ");
}

/** Completes a message that starts with "there is", for a signature that the model does not have. */
export function noSignature(wanted: string | undefined, names: readonly string[]): string {
  return `no signature ${quoted(wanted ?? "")}. The model has ${quoted(...names) || "no named signatures"}`;
}

/**
 * Gives the message of whatever was thrown, with that of its cause, since Node's `fetch` says no more than "fetch
 * failed".
 */
export function messageOf(error: unknown): string {
  const { message, cause } = Object(error) as Partial<Error>;
  const detail = (Object(cause) as Partial<Error>).message;
  if (!message) return String(error);
  return detail && !message.includes(detail) ? `${message} (${detail})` : message;
}
