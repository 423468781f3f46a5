// Reads and checks the header of a safetensors file. It is JSON that gives each tensor's type, shape and place in the data.
import { TensorlaneError } from "#tensorlane";
import { messageOf, quoted } from "../../../errors.js";
import { ARRAYS, elementCount, itemsPerElement, type NumericType, typeText } from "../../../tensor/dtypes.js";
import { kindOf } from "../../../util/values.js";
import { badModel, unsupported } from "../errors.js";

/** `start` and `end` are offsets into the data. */
export interface StoredTensor {
  name: string;
  dtype: NumericType;
  shape: number[];
  start: number;
  end: number;
}

/** This allows about 100,000 tensors. */
const MAX_VALUES = 2 ** 20;
const MAX_DEPTH = 32;
/** These two are the core's limits, in src/base/limits.h. */
const MAX_RANK = 8;
const MAX_TENSOR_BYTES = 2 ** 31 - 1;

const DTYPES = new Map<string, NumericType>([
  ["BOOL", "bool"],
  ["U8", "uint8"],
  ["I8", "int8"],
  ["U16", "uint16"],
  ["I16", "int16"],
  ["U32", "uint32"],
  ["I32", "int32"],
  ["U64", "uint64"],
  ["I64", "int64"],
  ["F16", "float16"],
  ["BF16", "bfloat16"],
  ["F32", "float32"],
  ["F64", "float64"],
  ["C64", "complex64"],
]);

const malformed = (problem: string) => badModel(`the JSON is malformed: ${problem}`);
const overLimit = (message: string) => new TensorlaneError("limit-exceeded", message);
const listText = (numbers: readonly number[]) =>
  `[${numbers.slice(0, 256).join()}${numbers.length > 256 ? ",..." : ""}]`;

/** Calls `work`, and has any error that it throws say where it happened. */
export function located<T>(place: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof TensorlaneError ? new TensorlaneError(error.code, `${place}: ${error.message}`) : error;
  }
}

/**
 * Checks what `JSON.parse` would not: that the values are few enough to hold, and that each number is written as an integer.
 * Gives the string literals of the outermost keys in the file's order, with any that repeat.
 */
function scan(json: string): string[] {
  const keys: string[] = [];
  let [depth, values, lastString] = [0, 1, ""];
  for (let at = 0; at < json.length; at++) {
    const character = json.charAt(at);
    if (character === '"') {
      const start = at++;
      while (at < json.length && json[at] !== '"') at += json[at] === "\\" ? 2 : 1;
      lastString = json.slice(start, at + 1);
    } else if (character === ":") {
      if (depth === 1 && keys.length < values) keys.push(lastString);
    } else if (character === "]" || character === "}") {
      depth--;
    } else if (",[{".includes(character)) {
      if (character !== "," && ++depth > MAX_DEPTH) throw malformed(`expected less nesting at character ${at}`);
      if (++values > MAX_VALUES) throw overLimit(`the JSON has over ${MAX_VALUES} values`);
    } else if (".eE".includes(character) && /\d/.test(json.charAt(at - 1))) {
      throw malformed(`expected an integer at character ${at}`);
    }
  }
  return keys;
}

function parse(header: Uint8Array): [name: string, entry: unknown][] {
  const json = new TextDecoder().decode(header);
  const keys = scan(json);
  let entries: Record<string, unknown>;
  try {
    entries = JSON.parse(json) as typeof entries;
  } catch (error) {
    throw malformed(messageOf(error));
  }
  const names = new Set<string>();
  for (const key of keys) {
    const name = JSON.parse(key) as string;
    if (/\p{Surrogate}/u.test(name)) throw malformed(`expected a pair of surrogates in ${quoted(name)}`);
    if (names.has(name)) throw badModel(`two tensors are named ${quoted(name)}`);
    names.add(name);
  }
  names.delete("__metadata__");
  return Array.from(names, (name) => [name, entries[name]]);
}

function member(entry: unknown, key: string): unknown {
  if (kindOf(entry) !== "Object") throw badModel("it must be an object");
  const value = (entry as Record<string, unknown>)[key];
  if (value === undefined) throw badModel(`${quoted(key)} is missing`);
  return value;
}

function integers(entry: unknown, key: string): number[] {
  const list = member(entry, key);
  if (!Array.isArray(list) || !list.every(Number.isInteger))
    throw badModel(`${quoted(key)} must be a list of integers`);
  // Adding 0 turns -0 into 0.
  return (list as number[]).map((number) => number + 0);
}

function byteSize(dtype: NumericType, shape: number[]): number {
  if (shape.length > MAX_RANK) throw overLimit(`${dtype}${listText(shape)} is over the limit of ${MAX_RANK} axes`);
  if (shape.some((size) => size < 0)) throw badModel(`the shape ${listText(shape)} has a negative size`);
  const size = elementCount(shape) * itemsPerElement(dtype) * ARRAYS[dtype].BYTES_PER_ELEMENT;
  // The other sizes of an empty tensor have the same limit.
  if (size > MAX_TENSOR_BYTES || elementCount(shape.filter(Boolean)) > MAX_TENSOR_BYTES)
    throw overLimit(`${typeText({ dtype, shape })} is over the limit of 2 GiB for a tensor`);
  return size;
}

function readEntry(name: string, entry: unknown): StoredTensor {
  const stored = member(entry, "dtype");
  if (typeof stored !== "string") throw badModel(`"dtype" must be a string`);
  const dtype = DTYPES.get(stored);
  if (!dtype) throw unsupported(`the dtype ${quoted(stored)} is not supported`);
  const [shape, offsets] = [integers(entry, "shape"), integers(entry, "data_offsets")];
  const [start = 0, end = 0] = offsets;
  if (offsets.length !== 2 || start < 0 || end < start) throw badModel(`its offsets cannot be ${listText(offsets)}`);
  const size = byteSize(dtype, shape);
  if (end - start !== size) throw badModel(`${typeText({ dtype, shape })} needs ${size} bytes, not ${end - start}`);
  return { name, dtype, shape, start, end };
}

function requireTiling(tensors: readonly StoredTensor[], dataSize?: number): void {
  let filled = 0;
  for (const { name, start, end } of [...tensors].sort((a, b) => a.start - b.start || a.end - b.end)) {
    if (start < filled) throw badModel(`the tensor ${quoted(name)} overlaps the one before it`);
    if (start > filled) throw badModel(`there is a gap of ${start - filled} bytes before the tensor ${quoted(name)}`);
    filled = end;
  }
  if (dataSize === undefined) return;
  if (filled > dataSize) throw badModel(`the file is cut off: it has ${dataSize} of its tensors' ${filled} bytes`);
  if (filled < dataSize) throw badModel(`there is a gap of ${dataSize - filled} bytes after the last tensor`);
}

/** Lists the tensors of a header that starts with a brace. Throws unless they cover all the data, each byte once. */
export function readHeader(header: Uint8Array, dataSize?: number): StoredTensor[] {
  const tensors = parse(header).map(([name, entry]) =>
    located(`the tensor ${quoted(name)}`, () => readEntry(name, entry)),
  );
  requireTiling(tensors, dataSize);
  return tensors;
}
