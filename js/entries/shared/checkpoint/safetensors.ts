// Turns one safetensors file into tensors.
import { diagnoseText, headOf } from "../../../io/file-kind.js";
import type { ModelFile } from "../../../io/source.js";
import { ARRAYS } from "../../../tensor/dtypes.js";
import type { Tensor } from "../../../types.js";
import { badModel } from "../errors.js";
import { located, readHeader, type StoredTensor } from "./safetensors-header.js";

/** The format's own limit. */
const MAX_HEADER_BYTES = 100_000_000;
const LENGTH_BYTES = 8;

function requireSafetensors({ bytes, name }: ModelFile): void {
  if (bytes[LENGTH_BYTES] === "{".charCodeAt(0)) return;
  const head = headOf(bytes);
  const pickled =
    head.startsWith("PK") && "is a ZIP archive, as PyTorch's .bin and .pt files are. Save it as safetensors";
  throw badModel(`${name} ${pickled || (diagnoseText(head) ?? "is not a safetensors file, or is cut off")}`);
}

/** It shares the file's memory, where that is aligned for its type. */
function tensorIn(data: Uint8Array, { dtype, shape, start, end }: StoredTensor): Tensor {
  const Elements = ARRAYS[dtype] as Float32ArrayConstructor;
  const stored = data.subarray(start, end);
  const { buffer, byteOffset, length } =
    stored.byteOffset % Elements.BYTES_PER_ELEMENT ? new Uint8Array(stored) : stored;
  return { dtype, data: new Elements(buffer, byteOffset, length / Elements.BYTES_PER_ELEMENT), shape } as Tensor;
}

export function readSafetensors(file: ModelFile): Map<string, Tensor> {
  requireSafetensors(file);
  const { bytes, name } = file;
  const length = new DataView(bytes.buffer, bytes.byteOffset).getBigUint64(0, true);
  if (length > MAX_HEADER_BYTES)
    throw badModel(`${name} declares a header of ${length} bytes. The format allows ${MAX_HEADER_BYTES}`);
  const start = LENGTH_BYTES + Number(length);
  if (start > bytes.length) throw badModel(`${name} is cut off within its header of ${length} bytes`);
  const data = bytes.subarray(start);
  const stored = located(name, () => readHeader(bytes.subarray(LENGTH_BYTES, start), data.length));
  return new Map(stored.map((tensor) => [tensor.name, tensorIn(data, tensor)]));
}
