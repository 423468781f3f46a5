// Reads and writes NumPy's .npy files, versions 1 to 3.
import { quoted } from "../../../errors.js";
import { ARRAYS, elementCount, itemsPerElement, type NumericType } from "../../../tensor/dtypes.js";
import type { Tensor } from "../../../types.js";
import { at, bytesOf } from "../../../util/values.js";
import { elementsOf, type FileArray } from "../elements.js";
import { badInput } from "../failure.js";
import type { InputFile } from "../files.js";

const CODES: Record<Exclude<NumericType, "bfloat16" | "int4" | "uint4">, string> = {
  bool: "b1",
  complex64: "c8",
  complex128: "c16",
  float16: "f2",
  float32: "f4",
  float64: "f8",
  int8: "i1",
  int16: "i2",
  int32: "i4",
  int64: "i8",
  uint8: "u1",
  uint16: "u2",
  uint32: "u4",
  uint64: "u8",
};

interface Header {
  descr: string;
  isFortran: boolean;
  shape: number[];
  /** Where the elements start. */
  start: number;
}

function readHeader({ bytes, name }: InputFile): Header {
  if (bytes.length < 12) throw badInput(`${name} is cut off within its header`);
  const version = bytes.readUInt8(6);
  if (version < 1 || version > 3) throw badInput(`${name} is a .npy file of the unknown version ${version}`);
  const lengthBytes = version === 1 ? 2 : 4;
  const start = 8 + lengthBytes + bytes.readUIntLE(8, lengthBytes);
  if (start > bytes.length) throw badInput(`${name} is cut off within its header`);

  const text = bytes.toString("utf8", 8 + lengthBytes, start).replaceAll('"', "'");
  if (/'descr'\s*:\s*\[/.test(text)) throw badInput(`${name} holds a structured array. Save one of its fields`);
  const descr = /'descr'\s*:\s*'([^']*)'/.exec(text)?.[1];
  const order = /'fortran_order'\s*:\s*(True|False)/.exec(text)?.[1];
  // Python 2 wrote sizes as in 3L.
  const sizes = /'shape'\s*:\s*\(([\dL,\s]*)\)/.exec(text)?.[1];
  if (!descr || !order || sizes === undefined) throw badInput(`${name} has a damaged .npy header`);
  return { descr, isFortran: order === "True", shape: (sizes.match(/\d+/g) ?? []).map(Number), start };
}

/** In Fortran order, the first axis varies fastest. */
function toRowMajor(body: Buffer, shape: readonly number[], size: number): Buffer {
  const result = Buffer.alloc(body.length);
  const strides = shape.map((_size, axis) => elementCount(shape.slice(axis + 1)) * size);
  for (let from = 0; from < body.length; from += size) {
    let [to, rest] = [0, from / size];
    for (let axis = 0; axis < shape.length; axis++) {
      to += (rest % at(shape, axis)) * at(strides, axis);
      rest = Math.floor(rest / at(shape, axis));
    }
    for (let byte = 0; byte < size; byte++) result[to + byte] = at(body, from + byte);
  }
  return result;
}

/** Each string is padded with zeros, and is UTF-32 or else UTF-8. */
function readStrings({ bytes, name }: InputFile, size: number, isWide: boolean): string[] {
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  const wide = (item: Uint8Array<ArrayBuffer>) =>
    Array.from(new Uint32Array(item.buffer), (point) => String.fromCodePoint(point)).join("");
  try {
    return Array.from({ length: bytes.length / size }, (_item, index) => {
      const item = new Uint8Array(bytes.subarray(index * size, (index + 1) * size));
      return (isWide ? wide(item) : decoder.decode(item)).replace(/(?<!\0)\0+$/, "");
    });
  } catch {
    throw badInput(`${name} holds strings that are not valid ${isWide ? "Unicode" : "UTF-8"}`);
  }
}

export function readNpy(file: InputFile): FileArray {
  const { name } = file;
  const { descr, isFortran, shape, start } = readHeader(file);
  const code = descr.replace(/^[<>|=]/, "");
  if (code.startsWith("O")) throw badInput(`${name} holds pickled Python objects. Save a plain array of numbers`);
  const dtype = (Object.keys(CODES) as (keyof typeof CODES)[]).find((each) => CODES[each] === code);
  if (!dtype && !/^[SU][1-9]\d*$/.test(code)) {
    throw badInput(`${name} has NumPy's type ${quoted(descr)}, which no model takes. Convert it with astype()`);
  }
  const isWide = code.startsWith("U");
  const size = Number(code.slice(1)) * (isWide ? 4 : 1);

  let body: Buffer = file.bytes.subarray(start);
  const needed = elementCount(shape) * size;
  if (body.length !== needed) {
    const problem = body.length < needed ? "is cut off" : "goes on after its array";
    throw badInput(`${name} ${problem}: the shape [${shape.join()}] needs ${needed} bytes, and it has ${body.length}`);
  }
  if (isFortran) body = toRowMajor(body, shape, size);
  const word = dtype ? size / itemsPerElement(dtype) : isWide ? 4 : 1;
  if (descr.startsWith(">") && word > 1) body = Buffer.from(body)[`swap${(8 * word) as 16 | 32 | 64}`]();

  if (!dtype) return { dtype: "string", shape, data: readStrings({ bytes: body, name }, size, isWide) };
  const data = new ARRAYS[dtype](new Uint8Array(body).buffer);
  return { dtype, shape, data: elementsOf({ dtype, shape, data } as Tensor) };
}

function encodeStrings(strings: readonly string[]): [code: string, body: ArrayBufferView] {
  const points = strings.map((text) => Array.from(text, (character) => character.codePointAt(0) as number));
  const width = points.reduce((most, { length }) => Math.max(most, length), 1);
  const body = new Uint32Array(points.length * width);
  for (const [index, each] of points.entries()) body.set(each, index * width);
  return [`U${width}`, body];
}

/** NumPy has no bfloat16 and no int4, so they are widened. */
function encode(tensor: Tensor): [code: string, body: ArrayBufferView] {
  if (tensor.dtype === "string") return encodeStrings(tensor.data);
  if (tensor.dtype === "bfloat16") return [CODES.float32, elementsOf(tensor) as Float32Array];
  if (tensor.dtype === "uint4") return [CODES.uint8, tensor.data];
  return [CODES[tensor.dtype === "int4" ? "int8" : tensor.dtype], tensor.data];
}

/** Gives the parts of the file: its header and its data. */
export function writeNpy(tensor: Tensor): Uint8Array[] {
  const [code, body] = encode(tensor);
  const descr = (/^[biu]1$/.test(code) ? "|" : "<") + code;
  const shape = tensor.shape.join(", ") + (tensor.shape.length === 1 ? "," : "");
  const text = `\x93NUMPY\x01\0??{'descr': '${descr}', 'fortran_order': False, 'shape': (${shape}), }`;
  const header = Buffer.from(`${text.padEnd(64 * Math.ceil((text.length + 1) / 64) - 1)}\n`, "latin1");
  header.writeUInt16LE(header.length - 10, 8);
  return [header, bytesOf(body)];
}
