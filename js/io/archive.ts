// Unpacks the files that TFLite's tools append to a model. The core lists them.
import { messageOf, quoted, TensorlaneError } from "../errors.js";

/** See src/formats/tflite/archive.h. */
export interface PackedFile {
  name: string;
  start: number;
  packedSize: number;
  isDeflated: boolean;
  size: number;
  checksum: number;
}

/** As gzip, whose last eight bytes are the same checksum and size, so that the platform checks both. */
async function inflate(packed: Uint8Array<ArrayBuffer>, { name, checksum, size }: PackedFile): Promise<Uint8Array> {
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
    throw new TensorlaneError(
      "invalid-model",
      `The files that are packed with this model are damaged: ${quoted(name)}: ${messageOf(error)}`,
    );
  }
}

/** The files by name. */
export async function unpack(model: Uint8Array, list: readonly PackedFile[]): Promise<Map<string, Uint8Array>> {
  const files = new Map<string, Uint8Array>();
  for (const file of list) {
    const packed = new Uint8Array(model.subarray(file.start, file.start + file.packedSize));
    files.set(file.name, file.isDeflated ? await inflate(packed, file) : packed);
  }
  return files;
}
