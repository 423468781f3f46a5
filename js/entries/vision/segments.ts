// Walks the parts of JPEG, PNG and WebP files, without decoding them. A walk ends early where a file is cut off.

export function viewOf({ buffer, byteOffset, byteLength }: ArrayBufferView): DataView {
  return new DataView(buffer, byteOffset, byteLength);
}

/** Reads a few bytes as Latin-1 text. */
export function textOf(bytes: Uint8Array, start: number, end: number): string {
  return String.fromCharCode(...bytes.subarray(start, end));
}

interface Segment {
  marker: number;
  body: Uint8Array;
}

interface Chunk {
  type: string;
  body: Uint8Array;
}

const START_OF_SCAN = 0xda;

/** Yields the segments up to the first scan, whose body is the rest of the file. */
export function* jpegSegments(bytes: Uint8Array): Generator<Segment> {
  const view = viewOf(bytes);
  for (let offset = 2; offset + 4 <= bytes.length;) {
    const marker = view.getUint8(offset + 1);
    // Decoders skip padding and stray bytes, and the markers that have no length.
    if (bytes[offset] !== 0xff || marker === 0xff || marker < 0xc0 || (marker >= 0xd0 && marker <= 0xd8)) {
      offset++;
      continue;
    }
    const end = marker === START_OF_SCAN ? bytes.length : offset + 2 + view.getUint16(offset + 2);
    yield { marker, body: bytes.subarray(offset + 4, end) };
    offset = end;
  }
}

function isFrame({ marker }: Segment): boolean {
  return marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker);
}

/** The segment that has the precision, the size and the components. Its marker tells how the image is coded. */
export function jpegFrame(bytes: Uint8Array): Segment | undefined {
  for (const segment of jpegSegments(bytes)) {
    if (isFrame(segment)) return segment;
  }
  return undefined;
}

export function* pngChunks(bytes: Uint8Array): Generator<Chunk> {
  const view = viewOf(bytes);
  for (let offset = 8; offset + 12 <= bytes.length;) {
    const end = offset + 12 + view.getUint32(offset);
    if (end > bytes.length) return;
    yield { type: textOf(bytes, offset + 4, offset + 8), body: bytes.subarray(offset + 8, end - 4) };
    offset = end;
  }
}

export function* webpChunks(bytes: Uint8Array): Generator<Chunk> {
  const view = viewOf(bytes);
  for (let offset = 12; offset + 8 <= bytes.length;) {
    const end = offset + 8 + view.getUint32(offset + 4, true);
    yield { type: textOf(bytes, offset, offset + 4), body: bytes.subarray(offset + 8, end) };
    offset = end + (end % 2);
  }
}
