// Copies whose memory is given back as soon as they have been used. The garbage collector would come too late to lower
// the peak of a load.

/** The key is shared, since a builder may come from another bundle than the loader. */
const FREE = Symbol.for("tensorlane.free");
/** A resizable buffer takes whole pages from the system, which is not worth it for less. */
const LEAST_BYTES = 2 ** 16;

type Resizable = ArrayBuffer & { resize?(length: number): void };
const Resizable = ArrayBuffer as new (length: number, options: { maxByteLength: number }) => Resizable;

/** A copy that `freeIfTemporary` can empty, where the engine has resizable buffers. */
export function temporaryCopy(bytes: Uint8Array): Uint8Array {
  const { length } = bytes;
  if (length < LEAST_BYTES) return new Uint8Array(bytes);
  const buffer = new Resizable(length, { maxByteLength: length });
  const copy = Object.assign(new Uint8Array(buffer, 0, length), { [FREE]: () => buffer.resize?.(0) });
  copy.set(bytes);
  return copy;
}

/** Leaves any other bytes alone. */
export function freeIfTemporary(bytes: Uint8Array): void {
  (bytes as { [FREE]?: () => void })[FREE]?.();
}
