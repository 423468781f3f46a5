// Finds out how pixel values become the numbers that an input stores.
import { RANGES } from "../../tensor/dtypes.js";
import type { Quantization, TensorInfo } from "../../types.js";
import { at } from "../../util/values.js";
import { badInput, badOption } from "../shared/errors.js";
import { describeInput } from "./errors.js";
import type { Layout } from "./layout.js";
import type { ImageInfo, ImageOptions, ImageTensor } from "./types.js";

type Normalization = NonNullable<TensorInfo["normalization"]>;

/**
 * A pixel value becomes `(value - mean) / std`. An integer type then stores that in steps of its scale, from its zero point
 * and within its limits. Each list has one number, or one for each channel.
 */
export interface Encoding extends Normalization, Pick<Quantization, "scales" | "zeroPoints"> {
  readonly dtype: ImageTensor["dtype"];
  readonly limits: readonly [least: number, most: number];
}

export const PLAIN_BYTES: Encoding = {
  dtype: "uint8",
  mean: [0],
  std: [1],
  scales: [1],
  zeroPoints: [0],
  limits: [0, 255],
};

const QUANTIZED_TYPES = ["uint8", "int8", "uint16", "int16"];

/** The types that can hold pixels that are not normalized. */
const PIXEL_ENCODINGS: Partial<Record<string, Encoding>> = {
  uint8: PLAIN_BYTES,
  int8: { ...PLAIN_BYTES, dtype: "int8", zeroPoints: [-128], limits: RANGES.int8 },
  int32: { ...PLAIN_BYTES, dtype: "int32" },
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

/** Whether an 8-bit input stores these two numbers as its lowest and its highest value. */
function spans(dtype: string, scale: number, zeroPoint: number, low: number, high: number): boolean {
  const storedAs = (real: number) => real / scale + zeroPoint + (dtype === "int8" ? 128 : 0);
  return Math.max(Math.abs(storedAs(low)), Math.abs(storedAs(high) - 255)) <= STEPS_OF_SLACK;
}

/** Whether an 8-bit input's quantization leaves no doubt about how its pixels are normalized. */
function showsPixels(dtype: string, { scales, zeroPoints }: Quantization): boolean {
  // A symmetric quantization spans -1 to 1 for pixels from 0 to 1 as well.
  if (dtype === "int8" && zeroPoints.includes(0)) return false;
  return PIXEL_RANGES.some(([low, high]) =>
    scales.every((scale, index) => spans(dtype, scale, at(zeroPoints, index), low, high)),
  );
}

/** Whether an 8-bit input's quantization takes normalized pixels back to their values, to within a step. */
function restoresPixels({ dtype, mean, std, scales, zeroPoints }: Encoding, channels: number): boolean {
  return Array.from({ length: channels }).every((_, channel) => {
    const of = (list: readonly number[]) => at(list, channel % list.length);
    return spans(dtype, of(scales), of(zeroPoints), -of(mean) / of(std), (255 - of(mean)) / of(std));
  });
}

/** The real numbers that an input can hold are a hint at its normalization. */
function spanText({ dtype, quantization }: ImageInfo): string {
  if (!quantization || !(dtype in RANGES)) return "";
  const { scales, zeroPoints } = quantization;
  const ends = RANGES[dtype as keyof typeof RANGES].map((end) => (end - at(zeroPoints, 0)) * at(scales, 0));
  return ` for numbers from ${ends.map((end) => Number(end.toPrecision(4))).join(" to ")}`;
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

/** Whether a quantization has one scale, or one for each channel. */
function followsChannels({ scales, axis }: Quantization, { channels, channelsFirst, hasBatch }: Layout): boolean {
  return scales.length === 1 || (scales.length === channels && axis === Number(hasBatch) + (channelsFirst ? 0 : 2));
}

export function encodingOf(info: ImageInfo, layout: Layout, options: ImageOptions, isLikeMediapipe: boolean): Encoding {
  const { channels } = layout;
  const input = describeInput(info);
  const asked = requested(options);
  const normalization = asked ?? info.normalization;
  const asPixels = PIXEL_ENCODINGS[info.dtype];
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
  const dtype = info.dtype as Encoding["dtype"];
  const { mean, std } = normalization;
  if (isFloat || !info.quantization) return { ...PLAIN_BYTES, dtype, mean, std };
  if (!followsChannels(info.quantization, layout)) throw badInput(`${input}, and has a scale for each row or column`);
  const { scales, zeroPoints } = info.quantization;
  const encoding = { dtype, mean, std, scales, zeroPoints, limits: RANGES[dtype as keyof typeof RANGES] };
  // MediaPipe leaves such pixels alone. A step in half of them can make a detector keep another of an object's boxes.
  return asPixels && isLikeMediapipe && restoresPixels(encoding, channels) ? asPixels : encoding;
}
