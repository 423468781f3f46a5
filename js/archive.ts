// Reads the ZIP archive that TFLite's tools append to a model, for its labels and other files.
import { messageOf, quoted, TensorlaneError } from "./errors.js";

const MOST_UNPACKED_BYTES = 64 * 2 ** 20;

/** The first four bytes of each kind of record. */
const FILE = 0x04034b50;
const ENTRY = 0x02014b50;
const END = 0x06054b50;

const STORED = 0;
const DEFLATED = 8;

function damaged(problem: string): TensorlaneError {
  return new TensorlaneError("invalid-model", `The files that are packed with this model are damaged: ${problem}`);
}

function viewOf({ buffer, byteOffset, byteLength }: Uint8Array): DataView {
  return new DataView(buffer, byteOffset, byteLength);
}

/** The last record, which a comment may follow. */
function findEnd(view: DataView): number | undefined {
  for (let at = view.byteLength - 22; at >= Math.max(view.byteLength - 22 - 0xffff, 0); at--) {
    if (view.getUint32(at, true) === END && at + 22 + view.getUint16(at + 20, true) <= view.byteLength) {
      const start = at - view.getUint32(at + 12, true);
      if (start >= 0 && view.getUint32(start, true) === ENTRY) return at;
    }
  }
  return undefined;
}

/** As gzip, whose last eight bytes are the same checksum and size, so that the platform checks both. */
async function inflate(packed: Uint8Array, checksum: number, size: number): Promise<Uint8Array> {
  const parts = [
    Uint8Array.of(0x1f, 0x8b, DEFLATED, 0, 0, 0, 0, 0, 0, 0),
    packed.slice(),
    Uint32Array.of(checksum, size),
  ];
  const bytes = new Uint8Array(size);
  let filled = 0;
  const sink = new WritableStream<Uint8Array>({
    write(chunk) {
      bytes.set(chunk, filled);
      filled += chunk.length;
    },
  });
  await new Blob(parts).stream().pipeThrough(new DecompressionStream("gzip")).pipeTo(sink);
  return bytes;
}

async function readEntries(bytes: Uint8Array, end: number): Promise<[string, Uint8Array][]> {
  const view = viewOf(bytes);
  const short = (at: number) => view.getUint16(at, true);
  const long = (at: number) => view.getUint32(at, true);
  const first = end - long(end + 12);
  // Offsets count from the start of the model or from that of the archive, according to the tool.
  const base = first - long(end + 16);
  const entries: [string, Uint8Array][] = [];
  let total = 0;
  for (let at = first; at < end; at += 46 + short(at + 28) + short(at + 30) + short(at + 32)) {
    const name = new TextDecoder().decode(bytes.slice(at + 46, at + 46 + short(at + 28)));
    const [method, size, header] = [short(at + 10), long(at + 24), base + long(at + 42)];
    const start = header + 30 + short(header + 26) + short(header + 28);
    const packed = bytes.subarray(start, start + long(at + 20));
    const isSound = method === DEFLATED || (method === STORED && packed.length === size);
    if (long(at) !== ENTRY || long(header) !== FILE || !isSound) throw new Error(`${quoted(name)} cannot be read`);
    if ((total += size) > MOST_UNPACKED_BYTES) {
      throw new TensorlaneError(
        "limit-exceeded",
        "The files that are packed with this model are over the limit of 64 MiB",
      );
    }
    if (!name.endsWith("/"))
      entries.push([name, method === STORED ? new Uint8Array(packed) : await inflate(packed, long(at + 16), size)]);
  }
  return entries;
}

/** A file's header, with a version that a model's weights are unlikely to spell. */
function hasArchiveStart(bytes: Uint8Array): boolean {
  const view = viewOf(bytes);
  for (let at = bytes.length - 6; at >= 0; at--) {
    if (view.getUint32(at, true) === FILE && [10, 20, 45].includes(view.getUint16(at + 4, true))) return true;
  }
  return false;
}

/** The files by name. `isExpected` says that the metadata refers to one, so that a missing end means a cut-off file. */
export async function readArchive(bytes: Uint8Array, isExpected: boolean): Promise<Map<string, Uint8Array>> {
  const end = findEnd(viewOf(bytes));
  if (end === undefined) {
    if (isExpected && hasArchiveStart(bytes)) throw damaged("the file is cut off. Download or copy it again");
    return new Map();
  }
  try {
    return new Map(await readEntries(bytes, end));
  } catch (error) {
    throw error instanceof TensorlaneError ? error : damaged(messageOf(error));
  }
}
