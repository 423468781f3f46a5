// Converts between real numbers and the integers that a quantized tensor stores.
import { TensorlaneError } from "../errors.js";
import type { DType, Quantization, Tensor, TensorInfo } from "../types.js";
import { at, describeValue, DETACHED, isDetached, kindOf } from "../util/values.js";
import { ARRAYS, elementCount, RANGES } from "./dtypes.js";

type Info = Pick<TensorInfo, "dtype" | "quantization"> & { readonly shape?: TensorInfo["shape"] };

function refuse(caller: string, problem: string): TensorlaneError {
  return new TensorlaneError("invalid-input", `${caller}: ${problem}`);
}

/** Gives nothing for float32, whose values stay as they are. */
function quantizationOf(caller: string, values: unknown, info: Info | undefined): Quantization | undefined {
  if (!Array.isArray(values) && !/^(Float|Int|Uint)\d+(Clamped)?Array$/.test(kindOf(values))) {
    throw refuse(caller, `the values must be an array of numbers, not ${describeValue(values)}`);
  }
  if (isDetached(values)) throw refuse(caller, `the array of values ${DETACHED}`);
  if (!info?.dtype) throw refuse(caller, "the second argument must be one of a model's inputs or outputs");
  if (info.dtype === "float32") return undefined;
  if (!info.quantization || !(info.dtype in RANGES)) throw refuse(caller, `this ${info.dtype} tensor is not quantized`);
  return info.quantization;
}

/** Gives the number of consecutive elements that share a scale. */
function runOf(caller: string, { scales, axis }: Quantization, { shape }: Info): number {
  if (scales.length === 1) return Infinity;
  const inner = shape?.slice(axis + 1);
  if (!inner || inner.includes(-1))
    throw refuse(caller, "a scale for each channel needs the shape: pass { ...info, shape }");
  return elementCount(inner) || 1;
}

/**
 * Converts real numbers to the data of an input. They round to the nearest step, away from zero on a tie, and saturate.
 * For a float32 input they are only copied, so the same code can serve both kinds of model.
 */
export function quantize(
  values: ArrayLike<number>,
  info: Info,
): Int8Array | Uint8Array | Int16Array | Uint16Array | Float32Array {
  const quantization = quantizationOf("quantize", values, info);
  if (!quantization) return Float32Array.from(values);
  const dtype = info.dtype as DType & keyof typeof RANGES;
  const [least, most] = RANGES[dtype];
  const run = runOf("quantize", quantization, info);
  const stored = new ARRAYS[dtype](new ArrayBuffer(values.length * ARRAYS[dtype].BYTES_PER_ELEMENT));
  for (let index = 0; index < stored.length; index++) {
    const which = Math.floor(index / run) % quantization.scales.length;
    const steps = Math.fround(Math.fround(at(values, index)) / Math.fround(at(quantization.scales, which)));
    if (Number.isNaN(steps)) throw refuse("quantize", `the value at ${index} is not a number`);
    const nearest = Math.sign(steps) * Math.round(Math.abs(steps)) + at(quantization.zeroPoints, which);
    stored[index] = Math.min(Math.max(nearest, least), most);
  }
  return stored;
}

/** Converts a tensor's data to the real numbers that it stands for. The data of a float32 tensor is only copied. */
export function dequantize(values: ArrayLike<number>, info: Info): Float32Array {
  const quantization = quantizationOf("dequantize", values, info);
  const reals = Float32Array.from(values);
  if (!quantization) return reals;
  const { scales, zeroPoints } = quantization;
  const run = runOf("dequantize", quantization, info);
  for (let start = 0, which = 0; start < reals.length; start += run, which = (which + 1) % scales.length) {
    const [scale, zeroPoint] = [Math.fround(at(scales, which)), at(zeroPoints, which)];
    // This loop indexes directly: `at` sees all kinds of array, which makes it slow.
    for (let index = start, end = Math.min(start + run, reals.length); index < end; index++)
      reals[index] = ((reals[index] as number) - zeroPoint) * scale;
  }
  return reals;
}

/** Gives an output as the float32 numbers that it stands for, if it is quantized. */
export function dequantized(tensor: Tensor, info: TensorInfo): Tensor {
  const { data, shape } = tensor as Tensor<"int8">;
  return info.quantization ? { dtype: "float32", data: dequantize(data, { ...info, shape }), shape } : tensor;
}
