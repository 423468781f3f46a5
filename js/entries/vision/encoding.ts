// Turns pixel values into the numbers that an input stores.
import { quantize } from "#tensorlane";
import { RANGES } from "../../tensor/dtypes.js";
import { toHalf } from "../../tensor/halves.js";
import type { Quantization, TensorInfo } from "../../types.js";
import { at } from "../../util/values.js";
import { badInput, badOption } from "../shared/errors.js";
import { describeInput } from "./errors.js";
import { type Layout, shapeOf, stridesOf } from "./layout.js";
import type { ImageInfo, ImageOptions, ImageTensor } from "./types.js";

type Normalization = NonNullable<TensorInfo["normalization"]>;

/** An encoder may overwrite `values`. */
export type Encoder = (values: Float32Array, layout: Layout) => ImageTensor["data"];

const QUANTIZED_TYPES = ["uint8", "int8", "uint16", "int16"];

/** The encoders for the types that can hold pixels that are not normalized. */
const PIXEL_ENCODERS: Partial<Record<string, Encoder>> = {
  uint8: (values) => new Uint8Array(rounded(values, 0)),
  int8: (values) => new Int8Array(rounded(values, -128)),
  int32: (values) => new Int32Array(rounded(values, 0)),
};

const ADVICE =
  "Pass range, such as [0, 1] or [-1, 1], or mean and std in pixel values from 0 to 255, as the model was trained";

/**
 * The ranges to which models commonly map the pixel values 0 to 255. A quantization that spans one of these stores the
 * pixels as they are.
 */
const PIXEL_RANGES = [
  [0, 255],
  [0, 1],
  [-1, 1],
  [-0.5, 0.5],
] as const;

/** A zero point is rounded, and some models divide by 128 or 256. Either moves an end of the range by up to a step. */
const STEPS_OF_SLACK = 1.1;

/** Whether an 8-bit input's quantization leaves no doubt about how its pixels are normalized. */
function showsPixels(dtype: string, { scales, zeroPoints }: Quantization): boolean {
  return PIXEL_RANGES.some(([low, high]) =>
    scales.every((scale, index) => {
      const zeroPoint = at(zeroPoints, index);
      // A symmetric quantization spans -1 to 1 for pixels from 0 to 1 as well.
      if (dtype === "int8" && zeroPoint === 0) return false;
      const storedAs = (real: number) => real / scale + zeroPoint + (dtype === "int8" ? 128 : 0);
      return Math.max(Math.abs(storedAs(low)), Math.abs(storedAs(high) - 255)) <= STEPS_OF_SLACK;
    }),
  );
}

/** The real numbers that an input can hold are a hint at its normalization. */
function spanText({ dtype, quantization }: ImageInfo): string {
  if (!quantization || !(dtype in RANGES)) return "";
  const { scales, zeroPoints } = quantization;
  const ends = RANGES[dtype as keyof typeof RANGES].map((end) => (end - at(zeroPoints, 0)) * at(scales, 0));
  return ` for numbers from ${ends.map((end) => Number(end.toPrecision(4))).join(" to ")}`;
}

function rounded(values: Float32Array, shift: number): Float32Array {
  for (let index = 0; index < values.length; index++) values[index] = Math.round(values[index] as number) + shift;
  return values;
}

function normalized(values: Float32Array, layout: Layout, { mean, std }: Normalization): Float32Array {
  const strides = stridesOf(layout);
  const pixels = layout.width * layout.height;
  for (let channel = 0; channel < layout.channels; channel++) {
    const [centre, spread] = [at(mean, channel % mean.length), at(std, channel % std.length)];
    for (let pixel = 0, index = channel * strides.channel; pixel < pixels; pixel++, index += strides.pixel) {
      values[index] = ((values[index] as number) - centre) / spread;
    }
  }
  return values;
}

function requested({ range, mean, std }: ImageOptions): Normalization | undefined {
  if (mean !== undefined && std !== undefined) return { mean: [mean].flat(), std: [std].flat() };
  if (!range) return undefined;
  const [low, high] = range;
  const spread = 255 / (high - low);
  return { mean: [-low * spread], std: [spread] };
}

function suits({ mean, std }: Normalization, channels: number): boolean {
  const fits = (list: readonly number[]) => [1, channels].includes(list.length) && list.every(Number.isFinite);
  return fits(mean) && fits(std) && !std.includes(0);
}

function changesNothing({ mean, std }: Normalization): boolean {
  return mean.every((value) => value === 0) && std.every((value) => value === 1);
}

export function encoderFor(info: ImageInfo, channels: number, options: ImageOptions): Encoder {
  const input = describeInput(info);
  const asked = requested(options);
  const normalization = asked ?? info.normalization;
  const asPixels = PIXEL_ENCODERS[info.dtype];
  const isFloat = info.dtype === "float32" || info.dtype === "float16";

  if (!isFloat && !(info.quantization && QUANTIZED_TYPES.includes(info.dtype))) {
    if (!asPixels)
      throw badInput(`${input}, but an image can be float32, float16, uint8, int8, int32 or quantized 16-bit`);
    if (!asked || changesNothing(asked)) return asPixels;
    throw badOption(`${input} and not quantized, so it takes pixels as they are. Leave out range, mean and std`);
  }
  if (!normalization) {
    if (asPixels && info.quantization && showsPixels(info.dtype, info.quantization)) return asPixels;
    throw badOption(`${input}${spanText(info)}, and the model does not say how to normalize its pixels. ${ADVICE}`);
  }
  if (!suits(normalization, channels)) {
    const found = `mean [${normalization.mean.join(", ")}] and std [${normalization.std.join(", ")}]`;
    if (asked) throw badOption(`${input}, and ${found} do not suit its ${channels} channel(s)`);
    throw badOption(`${input}, and the model's own ${found} do not suit its ${channels} channel(s). ${ADVICE}`);
  }
  return (values, layout) => {
    const reals = normalized(values, layout, normalization);
    if (info.dtype === "float16") return new Uint16Array(reals.map((real) => toHalf("float16", real)));
    return isFloat ? reals : quantize(reals, { ...info, shape: shapeOf(layout) });
  };
}
