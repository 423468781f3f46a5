// Generates an input, which is the same every time.
import { elementCount, itemsPerElement } from "../../../tensor/dtypes.js";
import type { Tensor, TensorInfo } from "../../../types.js";
import { isFloating } from "../elements.js";
import { Failure } from "../failure.js";
import { convert, inputText } from "./convert.js";

const MAX_ELEMENTS = 2 ** 28;

/** Gives numbers from 0 up to 1, from a linear congruential generator. */
function randomNumbers(seed: number): () => number {
  let state = Math.imul(seed + 1, 0x9e3779b9);
  return () => ((state = Math.imul(state, 1664525) + 1013904223) >>> 8) / 2 ** 24;
}

/**
 * Gives the lowest value to generate, and how many values there are. Plain integers are often indices or sizes, so they
 * are all 0.
 */
function spanOf({ dtype, quantization }: TensorInfo): [least: number, count: number] {
  if (dtype === "bool") return [0, 2];
  if (!quantization && dtype !== "uint8") return [0, 1];
  const count = 2 ** Math.min(Number(dtype.replace(/\D+/, "")), 16);
  return [dtype.startsWith("u") ? 0 : -count / 2, count];
}

/** Dynamic sizes become 1. */
export function generate(info: TensorInfo, seed: number): Tensor {
  const { dtype } = info;
  const shape = (info.shape ?? [1]).map(Math.abs);
  const length = elementCount(shape) * itemsPerElement(dtype);
  if (length > MAX_ELEMENTS) throw new Failure("limit-exceeded", `Cannot generate so much: ${inputText(info)}`);
  if (dtype === "string") return { dtype, shape, data: Array<string>(length).fill("text") };
  const random = randomNumbers(seed);
  const [least, count] = spanOf(info);
  const data = new Float32Array(length).map(isFloating(dtype) ? random : () => least + Math.floor(random() * count));
  return convert("The generated input", { dtype, shape, data }, { name: info.name, dtype, shape });
}
