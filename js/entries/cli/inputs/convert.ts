// Makes an input of the array that a file holds, without changing what its numbers mean.
import { quantize } from "#tensorlane";
import { quoted } from "../../../errors.js";
import { ARRAYS, itemsPerElement, type NumericType, typeText } from "../../../tensor/dtypes.js";
import { fromHalf, isHalf, toHalf } from "../../../tensor/halves.js";
import type { Tensor, TensorInfo } from "../../../types.js";
import { at, describeValue } from "../../../util/values.js";
import { type Element, type FileArray, isFloating } from "../elements.js";
import { badInput } from "../failure.js";
import { warn } from "../terminal.js";
import { numberText } from "../text.js";
import { fitShape } from "./shape.js";

export const inputText = (info: TensorInfo): string => `the input ${quoted(info.name)} is ${typeText(info)}`;

/** Gives the minimum and the maximum of an integer type. */
function rangeOf(dtype: string): [bigint, bigint] {
  const count = dtype === "bool" ? 2n : 2n ** BigInt(dtype.replace(/\D+/, ""));
  return dtype.startsWith("int") ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
}

/** Numbers that JSON cannot hold are written as strings. */
function numberOf(element: Element): number | bigint | undefined {
  if (typeof element !== "string") return element;
  if (/^-?\d+$/.test(element)) return BigInt(element);
  return /^(NaN|-?Infinity)$/.test(element) ? Number(element) : undefined;
}

/** Makes a function that gives the value to store for a number, or a string that says why the type cannot hold it. */
function encoderFor(dtype: NumericType, isExact: boolean): (value: number | bigint) => number | bigint | string {
  if (isFloating(dtype)) {
    const isDouble = dtype === "float64" || dtype === "complex128";
    return (value) => {
      const real = Number(value);
      const stored = isHalf(dtype) ? toHalf(dtype, real) : isDouble ? real : Math.fround(real);
      const overflows = Number.isFinite(real) && !Number.isFinite(isHalf(dtype) ? fromHalf(dtype, stored) : stored);
      return overflows ? "is too large for it" : stored;
    };
  }
  const [least, most] = rangeOf(dtype);
  const store = dtype.endsWith("64") ? BigInt : Number;
  return (value) => {
    if (typeof value === "number" && !Number.isInteger(value)) return "is not a whole number";
    if (value < least || value > most) return `is not from ${least} to ${most}`;
    const mayBeRounded = !isExact && typeof value === "number" && !Number.isSafeInteger(value);
    return mayBeRounded ? "is beyond the precision of JSON's numbers. Write it as a string" : store(value);
  };
}

function cast(name: string, { data }: FileArray, info: TensorInfo, dtype: NumericType): Tensor["data"] {
  const Target = ARRAYS[dtype];
  const result = new Target(new ArrayBuffer(data.length * Target.BYTES_PER_ELEMENT));
  const encode = encoderFor(dtype, !Array.isArray(data));
  for (let index = 0; index < data.length; index++) {
    const value = numberOf(at(data, index));
    const stored = value === undefined ? "is not a number" : encode(value);
    if (typeof stored === "string") {
      throw badInput(
        `${name} has ${describeValue(data[index])} at element ${index}, but ${inputText(info)}: that ${stored}`,
      );
    }
    result[index] = stored;
  }
  return result;
}

function strings(name: string, { data }: FileArray, info: TensorInfo): string[] {
  return Array.from(data, (element, index) => {
    if (typeof element === "string") return element;
    throw badInput(`${name} has the number ${element} at element ${index}, but ${inputText(info)}`);
  });
}

function quantized(name: string, array: FileArray, info: TensorInfo): Tensor["data"] {
  const reals = cast(name, array, info, "float32") as Float32Array;
  if (reals.some(Number.isNaN)) throw badInput(`${name} holds NaN, but ${inputText(info)}`);
  const stored = quantize(reals, info);

  const { scales = [], zeroPoints = [] } = info.quantization ?? {};
  const ends = scales.flatMap((scale, index) =>
    rangeOf(info.dtype).map((end) => scale * (Number(end) - at(zeroPoints, index))),
  );
  const [low, high, step] = [Math.min(...ends), Math.max(...ends), Math.max(...scales)];
  const clipped = reals.filter((real) => real < low - step || real > high + step).length;
  if (clipped > 0) {
    const range = `${numberText(low, 4)} to ${numberText(high, 4)}`;
    warn(`${name}: ${clipped} of ${reals.length} values are clipped, as the input ${quoted(info.name)} holds ${range}`);
  }
  if (!array.dtype && reals.every(Number.isInteger) && reals.some((real, index) => real !== stored[index])) {
    const form = `{ "dtype": "${info.dtype}", "data": [...] }`;
    warn(`${name}: its whole numbers are taken as real values, and quantized. For stored values, write ${form}`);
  }
  return stored;
}

function dataFor(name: string, array: FileArray, info: TensorInfo): Tensor["data"] {
  const { dtype } = info;
  const found = array.dtype;
  const isAlike = !found || (found === "string") === (dtype === "string");
  if (!isAlike || itemsPerElement(found ?? "float64") !== itemsPerElement(dtype)) {
    throw badInput(`${name} holds ${found ?? "no complex numbers"}, but ${inputText(info)}`);
  }
  if (dtype === "string") return strings(name, array, info);
  if (!info.quantization || found === dtype || (found === "int8" && dtype === "int4")) {
    return cast(name, array, info, dtype);
  }
  if (!found || isFloating(found)) return quantized(name, array, info);
  const fix = `Save stored values as ${dtype}, or real values as float32`;
  throw badInput(`${name} holds ${found}, but ${inputText(info)} and quantized. ${fix}`);
}

export function convert(name: string, array: FileArray, info: TensorInfo): Tensor {
  const shape = fitShape(info.shape, array.shape);
  if (!shape) throw badInput(`${name} has the shape [${array.shape.join()}], but ${inputText(info)}`);
  const data = dataFor(name, array, { ...info, shape });
  const { mean = [], std = [] } = info.normalization ?? {};
  const isNormalized = mean.some((value) => value !== 0) || std.some((value) => value !== 1);
  if (isNormalized && array.dtype === "uint8" && isFloating(info.dtype)) {
    warn(
      `${name} is used as it is, but the model expects (x - ${mean.join()}) / ${std.join()}. Only images are normalized`,
    );
  }
  return { dtype: info.dtype, shape: [...shape], data } as Tensor;
}
