import { printable } from "../../errors.js";

export function typeError(message: string): TypeError {
  return new TypeError(printable(message));
}

export function invalidState(message: string): DOMException {
  return new DOMException(printable(message), "InvalidStateError");
}

/** The key to the constructors that only a context or a builder may call. */
export const KEY = Symbol();

export function requireKey(key: unknown): void {
  if (key !== KEY) throw new TypeError("Illegal constructor");
}
