// The descriptors of WebNN's tensors, and their data.
import { ARRAYS, elementCount } from "../dtypes.js";
import { bytesOf, describeValue, kindOf } from "../values.js";
import { type Converter, dictionary, sizes, string, wrongValue } from "./idl.js";
import type { MLOperandDataType, MLOperandDescriptor } from "./types.js";

export const descriptor: Converter<MLOperandDescriptor> = (value, name) => {
  const { dataType, shape } = dictionary(value, name);
  if (dataType === undefined) throw wrongValue(name, "{ dataType, shape }", value);
  return { dataType: string(dataType, "dataType") as MLOperandDataType, shape: Object.freeze(sizes(shape, "shape")) };
};

export function spell({ dataType, shape }: MLOperandDescriptor): string {
  return `${dataType}[${shape.join()}]`;
}

/** WebNN puts two 4-bit integers in a byte, whereas the core gives each its own. */
function isPacked(dataType: MLOperandDataType): boolean {
  return dataType.endsWith("int4");
}

export function unpackedLength({ dataType, shape }: MLOperandDescriptor): number {
  return elementCount(shape) * new ARRAYS[dataType](new ArrayBuffer(0)).BYTES_PER_ELEMENT;
}

/** A view of the caller's buffer, which must hold exactly such a tensor. */
export function viewOf(source: unknown, described: MLOperandDescriptor): Uint8Array {
  const { dataType } = described;
  const own = ARRAYS[isPacked(dataType) ? "uint8" : dataType].name;
  const kinds = [own, "Uint8Array", "ArrayBuffer", "SharedArrayBuffer", dataType === "float16" && "Float16Array"];
  if (!kinds.includes(kindOf(source)))
    throw new TypeError(`the data of ${spell(described)} must be a buffer or ${own}, not ${describeValue(source)}`);
  const bytes = ArrayBuffer.isView(source) ? bytesOf(source) : new Uint8Array(source as ArrayBuffer);
  const length = Math.ceil(unpackedLength(described) / (isPacked(dataType) ? 2 : 1));
  if (bytes.length !== length) throw new TypeError(`${spell(described)} needs ${length} bytes, not ${bytes.length}`);
  return bytes;
}

/** A copy of the caller's buffer, as the core holds it. It goes into `target` if there is one. */
export function unpack(source: unknown, described: MLOperandDescriptor, target?: Uint8Array): Uint8Array {
  const bytes = viewOf(source, described);
  const copy = target ?? new Uint8Array(unpackedLength(described));
  if (isPacked(described.dataType)) {
    const sign = described.dataType === "int4" ? 8 : 0;
    for (let i = 0; i < copy.length; i++) copy[i] = ((((bytes[i >> 1] ?? 0) >> (4 * (i & 1))) & 15) ^ sign) - sign;
  } else {
    copy.set(bytes);
  }
  return copy;
}

/** A copy of the core's bytes, as WebNN lays them out. */
export function pack(bytes: Uint8Array, dataType: MLOperandDataType): Uint8Array<ArrayBuffer> {
  if (!isPacked(dataType)) return bytes.slice();
  const pair = (_: number, i: number) => ((bytes[2 * i] ?? 0) & 15) | ((bytes[2 * i + 1] ?? 0) << 4);
  return new Uint8Array(Math.ceil(bytes.length / 2)).map(pair);
}
