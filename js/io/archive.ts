// Reads a ZIP or ZIP64 archive that ends a file, such as the one that TFLite's tools append to a model for its labels.
import { messageOf, quoted, TensorlaneError } from "../errors.js";

const MAX_FILES = 1024;
const MAX_UNPACKED_BYTES = 64 * 2 ** 20;

// Each kind of record starts with "PK" and two more bytes.
const FILE_HEADER = 0x04034b50;
const ENTRY = 0x02014b50;
const END = 0x06054b50;
const END_64 = 0x06064b50;
const LOCATOR_64 = 0x07064b50;
const END_SIZE = 22;
const END_64_SIZE = 56;
const LOCATOR_64_SIZE = 20;
const MAX_COMMENT_SIZE = 0xffff;

/** The tag of the extra field in which ZIP64 keeps an entry's sizes and offset. */
const EXTRA_64 = 1;
const ALL_ONES = 0xffffffff;

const STORED = 0;
const DEFLATED = 8;

interface Entry {
  name: string;
  /** The name again, from the file's own header. No checksum covers either. */
  ownName: string;
  packed: Uint8Array;
  isDeflated: boolean;
  size: number;
  checksum: number;
}

/** The central directory, which lists the entries. */
interface Directory {
  end: number;
  size: number;
  /** Where the archive says that the directory starts. */
  offset: number;
  count: number;
}

function damaged(problem: string): TensorlaneError {
  return new TensorlaneError("invalid-model", `The files that are packed with this model are damaged: ${problem}`);
}

function part(bytes: Uint8Array, at: number, length: number): Uint8Array {
  if (at < 0 || at + length > bytes.length) throw damaged("their list refers to data that is not within the file");
  return bytes.subarray(at, at + length);
}

function uint(bytes: Uint8Array, at: number, length: number): number {
  return part(bytes, at, length).reduceRight((high, byte) => high * 256 + byte, 0);
}

const uint16 = (bytes: Uint8Array, at: number) => uint(bytes, at, 2);
const uint32 = (bytes: Uint8Array, at: number) => uint(bytes, at, 4);
/** The result is rounded above 2 ** 53, which is far beyond any file's size. */
const uint64 = (bytes: Uint8Array, at: number) => uint(bytes, at, 8);

function hasRecord(file: Uint8Array, at: number, signature: number): boolean {
  return file[at] === 0x50 && file[at + 1] === 0x4b && at + 4 <= file.length && uint32(file, at) === signature;
}

/**
 * Finds the ZIP64 end record, which ends at its locator. The locator's offset is of no use, since it is not yet known
 * where offsets count from.
 */
function readEnd64(file: Uint8Array, locator: number): Directory {
  for (let at = locator - END_64_SIZE; at >= 0; at--) {
    if (hasRecord(file, at, END_64) && at + 12 + uint64(file, at + 4) === locator)
      return { end: at, size: uint64(file, at + 40), offset: uint64(file, at + 48), count: uint64(file, at + 32) };
  }
  throw damaged("their ZIP64 end record is missing");
}

/** Starts from the last record, which a comment may follow. */
function findDirectory(file: Uint8Array): Directory | undefined {
  const last = file.length - END_SIZE;
  for (let at = last; at >= Math.max(0, last - MAX_COMMENT_SIZE); at--) {
    if (!hasRecord(file, at, END) || at + uint16(file, at + 20) > last) continue;
    if (hasRecord(file, at - LOCATOR_64_SIZE, LOCATOR_64)) return readEnd64(file, at - LOCATOR_64_SIZE);
    const size = uint32(file, at + 12);
    if (hasRecord(file, at - size, ENTRY))
      return { end: at, size, offset: uint32(file, at + 16), count: uint16(file, at + 10) };
  }
  return undefined;
}

/** Looks for a file's header, with a version that a model's weights are unlikely to spell. */
function hasFileHeader(file: Uint8Array): boolean {
  for (let at = 0; at + 6 <= file.length; at++) {
    if (hasRecord(file, at, FILE_HEADER) && [10, 20, 45].includes(uint16(file, at + 4))) return true;
  }
  return false;
}

/** Gives the body of the entry's ZIP64 field, which is empty if it has none. */
function extra64(file: Uint8Array, entry: number): Uint8Array {
  const fields = part(file, entry + 46 + uint16(file, entry + 28), uint16(file, entry + 30));
  for (let at = 0; at + 4 <= fields.length; at += 4 + uint16(fields, at + 2)) {
    if (uint16(fields, at) === EXTRA_64) return part(fields, at + 4, uint16(fields, at + 2));
  }
  return new Uint8Array();
}

/** A decoder takes no shared memory. */
const text = (file: Uint8Array, at: number, length: number) =>
  new TextDecoder().decode(new Uint8Array(part(file, at, length)));

function readEntry(file: Uint8Array, at: number, base: number): Entry {
  const name = text(file, at + 46, uint16(file, at + 28));
  const method = uint16(file, at + 10);
  // The ZIP64 field has only the numbers whose ordinary fields are all ones, in the order in which they are read here.
  let taken = 0;
  const wide = (place: number) =>
    uint32(file, place) === ALL_ONES ? uint64(extra64(file, at), 8 * taken++) : uint32(file, place);
  const [size, packedSize, header] = [wide(at + 24), wide(at + 20), base + wide(at + 42)];
  const isSound = method === DEFLATED || (method === STORED && packedSize === size);
  if (!hasRecord(file, at, ENTRY) || !hasRecord(file, header, FILE_HEADER) || !isSound)
    throw damaged(`${quoted(name)} cannot be read`);
  const packed = part(file, header + 30 + uint16(file, header + 26) + uint16(file, header + 28), packedSize);
  const ownName = text(file, header + 30, uint16(file, header + 26));
  return { name, ownName, packed, isDeflated: method === DEFLATED, size, checksum: uint32(file, at + 16) };
}

/** An entry has 46 bytes, and then its name, its extra fields and its comment. */
function entrySize(file: Uint8Array, at: number): number {
  return 46 + uint16(file, at + 28) + uint16(file, at + 30) + uint16(file, at + 32);
}

function listEntries(file: Uint8Array, { end, size, offset, count }: Directory): Entry[] {
  const first = end - size;
  // Offsets count from the start of the file or from that of the archive, according to the tool.
  const base = first - offset;
  const entries: Entry[] = [];
  let total = 0;
  for (let at = first; at < end; at += entrySize(file, at), count--) {
    const entry = readEntry(file, at, base);
    // Entries may share their packed bytes, which take time even if they unpack to nothing.
    total += Math.max(entry.size, entry.packed.length);
    if (!entry.name.endsWith("/")) entries.push(entry);
    if (total > MAX_UNPACKED_BYTES || entries.length > MAX_FILES) {
      const limits = `${MAX_UNPACKED_BYTES / 2 ** 20} MiB, or of ${MAX_FILES} files`;
      throw new TensorlaneError(
        "limit-exceeded",
        `The files that are packed with this model are over the limit of ${limits}`,
      );
    }
  }
  // A wrong length in one entry can skip those after it.
  if (count > 0) throw damaged("some are missing from their list");
  return entries;
}

/** Wraps the data as gzip, whose last eight bytes are the same checksum and size, so that the platform checks both. */
async function inflate({ name, packed, checksum, size }: Entry & { packed: BlobPart }): Promise<Uint8Array> {
  const parts = [Uint8Array.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0), packed, Uint32Array.of(checksum, size)];
  const bytes = new Uint8Array(size);
  let filled = 0;
  const sink = new WritableStream<Uint8Array>({
    write(chunk) {
      bytes.set(chunk, filled);
      filled += chunk.length;
    },
  });
  try {
    await new Blob(parts).stream().pipeThrough(new DecompressionStream("gzip")).pipeTo(sink);
    return bytes;
  } catch (error) {
    throw damaged(`${quoted(name)}: ${messageOf(error)}`);
  }
}

/**
 * Gives the archive's files by name, or none if `file` has no archive. `isExpected` says that something refers to one of
 * them, so that an archive without an end must have been cut off.
 *
 * `file` is not read after this returns its promise, so it may be a view of wasm memory. Names, and files that are not
 * deflated, are checked only if `checksumOf` is given.
 */
export async function readArchive(
  file: Uint8Array,
  isExpected: boolean,
  checksumOf?: (bytes: Uint8Array) => number,
): Promise<Map<string, Uint8Array>> {
  const directory = findDirectory(file);
  if (!directory && isExpected && hasFileHeader(file)) throw damaged("the file is cut off. Download or copy it again");
  const entries = directory ? listEntries(file, directory) : [];
  const copies = entries.map((entry) => ({ ...entry, packed: new Uint8Array(entry.packed) }));
  const files = new Map<string, Uint8Array>();
  for (const entry of copies) {
    const { name, ownName, packed, isDeflated, checksum } = entry;
    if (checksumOf && name !== ownName) throw damaged(`${quoted(ownName)} is listed as ${quoted(name)}`);
    if (!isDeflated && checksumOf && checksumOf(packed) !== checksum)
      throw damaged(`${quoted(name)} has a wrong checksum`);
    files.set(name, isDeflated ? await inflate(entry) : packed);
  }
  return files;
}
