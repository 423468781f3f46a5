// Turns one safetensors file into tensors.
import { diagnoseText, headOf } from "../../../io/file-kind.js";
import type { ModelFile } from "../../../io/source.js";
import { ARRAYS } from "../../../tensor/dtypes.js";
import type { Tensor } from "../../../types.js";
import { badModel } from "../errors.js";
import { located, readHeader, type StoredTensor } from "./safetensors-header.js";

/** The format's own limit. */
export const MAX_HEADER_BYTES = 100_000_000;
export const LENGTH_BYTES = 8;

function requireSafetensors({ bytes, name }: ModelFile): void {
  if (bytes[LENGTH_BYTES] === "{".charCodeAt(0)) return;
  const head = headOf(bytes);
  const pickled =
    head.startsWith("PK") && "is a ZIP archive, as PyTorch's .bin and .pt files are. Save it as safetensors";
  throw badModel(`${name} ${pickled || (diagnoseText(head) ?? "is not a safetensors file, or is cut off")}`);
}

/** It shares the file's memory, where that is aligned for its type. */
export function tensorOf(stored: Uint8Array, { dtype, shape }: StoredTensor): Tensor {
  const Elements = ARRAYS[dtype] as Float32ArrayConstructor;
  const { buffer, byteOffset, length } =
    stored.byteOffset % Elements.BYTES_PER_ELEMENT ? new Uint8Array(stored) : stored;
  return { dtype, data: new Elements(buffer, byteOffset, length / Elements.BYTES_PER_ELEMENT), shape } as Tensor;
}

export function headerLength(start: Uint8Array): bigint {
  return new DataView(start.buffer, start.byteOffset).getBigUint64(0, true);
}

/** Checks a file of `size` bytes. `file` needs only its first bytes, and `headerOf` gives its header of some length. */
export function listTensors(file: ModelFile, size: number, headerOf: (length: number) => Uint8Array): StoredTensor[] {
  requireSafetensors(file);
  const { bytes, name } = file;
  const length = headerLength(bytes);
  if (length > MAX_HEADER_BYTES)
    throw badModel(`${name} declares a header of ${length} bytes. The format allows ${MAX_HEADER_BYTES}`);
  const dataSize = size - LENGTH_BYTES - Number(length);
  if (dataSize < 0) throw badModel(`${name} is cut off within its header of ${length} bytes`);
  return located(name, () => readHeader(headerOf(Number(length)), dataSize));
}

export function readSafetensors(file: ModelFile): Map<string, Tensor> {
  const rest = file.bytes.subarray(LENGTH_BYTES);
  const stored = listTensors(file, file.bytes.length, (length) => rest.subarray(0, length));
  const data = rest.subarray(Number(headerLength(file.bytes)));
  return new Map(stored.map((each) => [each.name, tensorOf(data.subarray(each.start, each.end), each)]));
}
