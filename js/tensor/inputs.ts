// Checks what a caller passes to `run` against a signature's inputs.
import { quoted, TensorlaneError } from "../errors.js";
import type { DType, InputData, TensorInfo } from "../types.js";
import { isWholeNumber } from "../util/rules.js";
import { describeValue, DETACHED, isDetached, kindOf } from "../util/values.js";
import { ARRAYS, elementCount, itemsPerElement, matches, RANGES, typeText } from "./dtypes.js";
import { KeptTensor } from "./kept.js";

/** An input that fits its signature. `data` is still the caller's array. It may also be a KeptTensor. */
export interface CheckedInput {
  data: InputData;
  shape: readonly number[];
}

/** Other arrays that are accepted for a type, because their bytes mean the same. */
const EQUIVALENTS: Partial<Record<DType, string>> = { uint8: "Uint8ClampedArray", float16: "Float16Array" };

const MAX_SIZE = 2 ** 31 - 1;

function refuse(message: string): TensorlaneError {
  return new TensorlaneError("invalid-input", message);
}

function refuseInput(info: TensorInfo, problem: string): TensorlaneError {
  return refuse(`The input ${quoted(info.name)} is ${typeText(info)}, ${problem}`);
}

function isShaped(input: unknown): input is { data: unknown; shape: unknown; dtype?: unknown } {
  return kindOf(input) === "Object" && "data" in Object(input) && "shape" in Object(input);
}

function checkStrings(info: TensorInfo, data: unknown): string[] {
  const wrong = Array.isArray(data) ? data.findIndex((item) => typeof item !== "string") : 0;
  if (wrong < 0) return data as string[];
  const found = Array.isArray(data) ? `one that holds ${describeValue(data[wrong])}` : describeValue(data);
  throw refuseInput(info, `so its data must be an array of strings, not ${found}`);
}

/** Some types have fewer values than their arrays can hold. */
function checkValues(info: TensorInfo, data: InputData): InputData {
  if (info.dtype === "bool")
    return (data as Uint8Array).some((value) => value > 1) ? Uint8Array.from(data as Uint8Array, Math.sign) : data;
  if (info.dtype !== "int4" && info.dtype !== "uint4") return data;
  const [least, most] = RANGES[info.dtype];
  const wrong = (data as Int8Array).find((value) => value < least || value > most);
  if (wrong) throw refuseInput(info, `so its values must be from ${least} to ${most}, not ${wrong}`);
  return data;
}

function checkData(info: TensorInfo, data: unknown): InputData {
  if (info.dtype === "string") return checkStrings(info, data);
  if (isDetached(data)) throw refuse(`The data of the input ${quoted(info.name)} ${DETACHED}`);
  const expected = ARRAYS[info.dtype].name;
  const kind = kindOf(data);
  if (kind === expected || kind === EQUIVALENTS[info.dtype]) return checkValues(info, data as InputData);
  let fix = "";
  if (kind === "Array") fix = `. Use ${expected}.from()`;
  if (kind === "Object") fix = ". To give a shape, pass { data, shape }";
  if (info.quantization && kind.startsWith("Float")) fix = ". It is quantized: use quantize(values, info)";
  throw refuseInput(
    info,
    `so its data must be ${/^I/.test(expected) ? "an" : "a"} ${expected}, not ${describeValue(data)}${fix}`,
  );
}

function checkShape(info: TensorInfo, shape: unknown): number[] {
  const isSize = (size: unknown) => isWholeNumber(size, 0, MAX_SIZE);
  const sizes: unknown[] | undefined = Array.isArray(shape) ? Array.from(shape) : undefined;
  if (!sizes?.every(isSize)) {
    throw refuseInput(
      info,
      `so its shape must be an array of sizes, not ${sizes ? `[${sizes.map(describeValue).join()}]` : describeValue(shape)}`,
    );
  }
  if (!matches(info.shape, sizes as number[])) {
    throw refuseInput(info, `so it cannot have the shape [${sizes.join()}]`);
  }
  return sizes as number[];
}

/** Gives the shape of data that was passed without one: the input's own, with one dynamic size worked out. */
function inferShape(info: TensorInfo, count: number): readonly number[] {
  const pattern = info.shape ?? [-1];
  const free = pattern.filter((size) => size < 0).length;
  if (free === 0) return pattern;
  if (free > 1) throw refuseInput(info, "so its length does not settle its shape. Pass { data, shape }");
  const step = -elementCount(pattern) * itemsPerElement(info.dtype);
  if (count % step !== 0) throw refuseInput(info, `so it needs a multiple of ${step} elements, not ${count}`);
  return pattern.map((size) => (size < 0 ? count / step : size));
}

function checkKept(info: TensorInfo, kept: KeptTensor): CheckedInput {
  if (kept.dtype !== info.dtype) throw refuseInput(info, `so its dtype cannot be ${describeValue(kept.dtype)}`);
  checkShape(info, kept.shape);
  return kept;
}

function checkInput(info: TensorInfo, input: unknown): CheckedInput {
  if (input instanceof KeptTensor) return checkKept(info, input);
  const shaped = isShaped(input);
  if (shaped && input.dtype !== undefined && input.dtype !== info.dtype) {
    throw refuseInput(info, `so its dtype cannot be ${describeValue(input.dtype)}`);
  }
  const data = checkData(info, shaped ? input.data : input);
  const shape = shaped ? checkShape(info, input.shape) : inferShape(info, data.length);
  const count = elementCount(shape) * itemsPerElement(info.dtype);
  if (data.length !== count) {
    const subject = info.shape?.includes(-1) ? `the shape [${shape.join()}]` : "it";
    throw refuseInput(info, `so ${subject} needs ${count} elements, not ${data.length}`);
  }
  return { data, shape };
}

/** Puts the inputs in the signature's order, however they were given. */
function arrange(infos: readonly TensorInfo[], inputs: unknown): readonly unknown[] {
  const expected = () =>
    infos.length > 0 ? `The model takes ${quoted(...infos.map(({ name }) => name))}` : "The model takes none";
  if (kindOf(inputs) === "Object" && !(infos.length === 1 && isShaped(inputs))) {
    const named = inputs as Record<string, unknown>;
    const names = new Set(infos.map(({ name }) => name));
    const unknown = Object.keys(named).filter((key) => !names.has(key));
    if (unknown.length > 0) throw refuse(`There is no input ${quoted(...unknown)}. ${expected()}`);
    return infos.map(({ name }) => {
      if (!Object.hasOwn(named, name)) throw refuse(`The input ${quoted(name)} is missing. ${expected()}`);
      return named[name];
    });
  }
  // An array of strings is one input's data, and so is an array of numbers that was passed by mistake.
  const isList =
    Array.isArray(inputs) &&
    (inputs.length === 0 ? infos.length !== 1 || infos[0]?.dtype !== "string" : typeof inputs[0] === "object");
  const list: readonly unknown[] = isList ? inputs : [inputs];
  if (list.length !== infos.length)
    throw refuse(`Expected ${infos.length} input(s), found ${list.length}. ${expected()}`);
  return list;
}

export function checkInputs(infos: readonly TensorInfo[], inputs: unknown): CheckedInput[] {
  const list = arrange(infos, inputs);
  return infos.map((info, index) => checkInput(info, list[index]));
}

/**
 * Copies an input for a run that must wait, since the caller may reuse its arrays. The `slice` of Node's Buffer would
 * not copy.
 */
export function copyInput({ data, shape }: CheckedInput): CheckedInput {
  return { data: ArrayBuffer.isView(data) ? Uint8Array.prototype.slice.call(data) : [...data], shape };
}
