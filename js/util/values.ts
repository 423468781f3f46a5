// Tells values apart without `instanceof`, which fails for those of another realm, such as a frame's or Jest's.
import { publicPart } from "./redact.js";

/** Gives a value's built-in tag, such as "Float32Array", "Blob" or "Object". */
export function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice(8, -1);
}

/**
 * Describes a value for a message. A URL that was passed in the wrong place may still hold a token, so it is redacted.
 */
export function describeValue(value: unknown): string {
  if (typeof value === "string")
    return JSON.stringify((/\/\/|\?.*=/.test(value) ? publicPart(value) : value).slice(0, 40));
  if (Object(value) !== value) return String(value);
  const kind = kindOf(value);
  return `${/^[AEIO]/.test(kind) ? "an" : "a"} ${kind}`;
}

/** The bytes of a view, not copied. */
export function bytesOf(view: ArrayBufferView): Uint8Array {
  return view.constructor === Uint8Array
    ? (view as Uint8Array)
    : new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** Completes a sentence about data for which `isDetached` holds. */
export const DETACHED = "is detached: its buffer has been transferred or resized";

/** Whether the data is a buffer or a view that has lost its memory. Such data is empty, and throws when it is used. */
export function isDetached(data: unknown): boolean {
  try {
    if ((Object(data) as Partial<ArrayBuffer>).byteLength !== 0) return false;
    if (ArrayBuffer.isView(data)) (data as Partial<Uint8Array>).at?.(0);
    else new Uint8Array(data as ArrayBuffer).at(0);
    return false;
  } catch {
    return true;
  }
}

/** Reads an item whose index is known to be in range. */
export function at<T>(list: ArrayLike<T>, index: number): T {
  return list[index] as T;
}

/** Compilers use this symbol for `await using` where the platform has none. */
export const ASYNC_DISPOSE: typeof Symbol.asyncDispose =
  (Symbol as Partial<SymbolConstructor>).asyncDispose ?? (Symbol.for("Symbol.asyncDispose") as never);

/** Copies the parts into one array. */
export function joinBytes(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
  let filled = 0;
  for (const part of parts) {
    whole.set(part, filled);
    filled += part.length;
  }
  return whole;
}

export const roundUp = (size: number, step: number): number => Math.ceil(size / step) * step;
