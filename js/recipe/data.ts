// The descriptors of WebNN's tensors, and their data.
import { type Converter, dictionary, sizes, string, wrongValue } from "../idl/convert.js";
import type { MLOperandDataType, MLOperandDescriptor } from "../idl/types.js";
import { ARRAYS, elementCount } from "../tensor/dtypes.js";
import { temporaryCopy } from "../util/temporary.js";
import { bytesOf, DETACHED, isDetached, kindOf } from "../util/values.js";

export const descriptor: Converter<MLOperandDescriptor> = (value, name) => {
  const { dataType, shape } = dictionary(value, name);
  if (dataType === undefined) throw wrongValue(name, "{ dataType, shape }", value);
  return { dataType: string(dataType, "dataType") as MLOperandDataType, shape: Object.freeze(sizes(shape, "shape")) };
};

export function spell({ dataType, shape }: MLOperandDescriptor): string {
  return `${dataType}[${shape.join()}]`;
}

/** WebNN puts two 4-bit integers in a byte, whereas the core's tensors give each its own. */
function isPacked(dataType: MLOperandDataType): boolean {
  return dataType.endsWith("int4");
}

export function unpackedLength({ dataType, shape }: MLOperandDescriptor): number {
  return elementCount(shape) * ARRAYS[dataType].BYTES_PER_ELEMENT;
}

/** Gives the bytes of the caller's buffer or view, which must have the described tensor's length. */
export function viewOf(source: unknown, described: MLOperandDescriptor, { mayBeLonger = false } = {}): Uint8Array {
  const isView = ArrayBuffer.isView(source);
  if (!isView && !kindOf(source).endsWith("ArrayBuffer")) throw wrongValue("the data", "a buffer or a view", source);
  if (isDetached(source)) throw new TypeError(`the data ${DETACHED}`);
  const bytes = isView ? bytesOf(source) : new Uint8Array(source as ArrayBuffer);
  const length = Math.ceil(unpackedLength(described) / (isPacked(described.dataType) ? 2 : 1));
  if (bytes.length === length || (mayBeLonger && bytes.length > length)) return bytes;
  throw new TypeError(`${spell(described)} needs ${length} bytes, not ${bytes.length}`);
}

/** Copies a constant's data, which stays packed. Unlike a tensor, a constant takes no view of another type. */
export function copyConstant(source: unknown, described: MLOperandDescriptor): Uint8Array {
  const { dataType } = described;
  const own = ARRAYS[isPacked(dataType) ? "uint8" : dataType].name;
  const kinds = [own, "Uint8Array", "ArrayBuffer", "SharedArrayBuffer", dataType === "float16" && "Float16Array"];
  if (!kinds.includes(kindOf(source)))
    throw wrongValue(`the data of ${spell(described)}`, `a buffer or ${own}`, source);
  return temporaryCopy(viewOf(source, described));
}

/** Fills `target` with WebNN's bytes, in the core's layout. */
export function unpack(bytes: Uint8Array, dataType: MLOperandDataType, target: Uint8Array): Uint8Array {
  if (isPacked(dataType)) {
    const sign = dataType === "int4" ? 8 : 0;
    for (let i = 0; i < target.length; i++) target[i] = ((((bytes[i >> 1] ?? 0) >> (4 * (i & 1))) & 15) ^ sign) - sign;
  } else {
    target.set(bytes);
  }
  return target;
}

/** Copies the core's bytes into WebNN's layout. */
export function pack(bytes: Uint8Array, dataType: MLOperandDataType): Uint8Array<ArrayBuffer> {
  if (!isPacked(dataType)) return bytes.slice();
  const pair = (_: number, i: number) => ((bytes[2 * i] ?? 0) & 15) | ((bytes[2 * i + 1] ?? 0) << 4);
  return new Uint8Array(Math.ceil(bytes.length / 2)).map(pair);
}
