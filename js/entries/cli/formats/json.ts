// Reads a tensor from JSON: a value, nested arrays, or { data, shape?, dtype? } as `run --json` prints an output.
import { messageOf } from "../../../errors.js";
import { ARRAYS, elementCount, itemsPerElement } from "../../../tensor/dtypes.js";
import type { DType } from "../../../types.js";
import { describeValue, kindOf } from "../../../util/values.js";
import type { Element, FileArray } from "../elements.js";
import { badInput } from "../failure.js";
import { type InputFile, textOf } from "../files.js";

function parse(file: InputFile): unknown {
  const text = textOf(file);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw badInput(`${file.name} is not valid JSON: ${messageOf(error).replace(/\s+/g, " ")}`);
  }
}

function flatten(name: string, nested: unknown): FileArray {
  const shape: number[] = [];
  let level = [nested];
  while (Array.isArray(level[0])) {
    const { length } = level[0] as unknown[];
    if (!level.every((item) => Array.isArray(item) && item.length === length)) {
      throw badInput(`${name} is ragged: its arrays at depth ${shape.length} do not all have ${length} items`);
    }
    shape.push(length);
    level = level.flat();
  }
  const data = level.map((item, index): Element => {
    if (typeof item === "boolean") return Number(item);
    if (typeof item === "number" || typeof item === "string") return item;
    throw badInput(`${name} has ${describeValue(item)} at element ${index}, where a number or a string belongs`);
  });
  return { shape, data };
}

const isDType = (value: unknown): value is DType =>
  typeof value === "string" && (value === "string" || Object.hasOwn(ARRAYS, value));

const isShape = (value: unknown): value is number[] =>
  Array.isArray(value) && value.every((size) => Number.isInteger(size) && size >= 0);

export function readJson(file: InputFile): FileArray {
  const { name } = file;
  const value = parse(file);
  if (kindOf(value) !== "Object") return flatten(name, value);

  const { data, dtype, shape: stated } = value as Record<string, unknown>;
  if (data === undefined) throw badInput(`${name} is an object without "data". Give each input a file with one array`);
  if (dtype !== undefined && !isDType(dtype)) throw badInput(`${name} has the unknown dtype ${describeValue(dtype)}`);
  const array = flatten(name, data);
  const shape = stated ?? array.shape;
  if (!isShape(shape)) throw badInput(`${name} has a "shape" that is not an array of sizes`);
  const needed = elementCount(shape) * (dtype ? itemsPerElement(dtype) : 1);
  if (array.data.length !== needed) {
    throw badInput(`${name} has ${array.data.length} elements, but its shape [${shape.join()}] needs ${needed}`);
  }
  if (array.shape.length > 1 && array.shape.join() !== shape.join()) {
    throw badInput(`${name} has the shape [${shape.join()}], but its data is nested as [${array.shape.join()}]`);
  }
  return { dtype, shape, data: array.data };
}
