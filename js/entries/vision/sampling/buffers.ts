// Keeps one buffer from one frame for the next. A new one costs more in page faults than the copy that fills it.

/** This holds a frame of 4K in RGBA. */
const MOST_KEPT_BYTES = 2 ** 25;

let spare: ArrayBuffer | undefined;

/** The bytes have any values. */
export function takeBytes(length: number): Uint8Array<ArrayBuffer> {
  const buffer = spare?.byteLength === length ? spare : new ArrayBuffer(length);
  spare = undefined;
  return new Uint8Array(buffer);
}

/** Keeps a buffer that nothing else uses any more, unless it has been transferred. */
export function recycle(buffer: ArrayBuffer): void {
  if (buffer.byteLength > 0 && buffer.byteLength <= MOST_KEPT_BYTES) spare = buffer;
}
