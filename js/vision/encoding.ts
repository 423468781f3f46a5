// Turns pixel values into the numbers that an input stores.
import { quantize } from "#tensorlane";
import { badInput, badOption } from "../sibling-errors.js";
import type { TensorInfo } from "../types.js";
import { at } from "../values.js";
import { describeInput } from "./errors.js";
import { type Layout, shapeOf, stridesOf } from "./layout.js";
import type { ImageInfo, ImageOptions, ImageTensor } from "./types.js";

type Normalization = NonNullable<TensorInfo["normalization"]>;

/** It may overwrite `values`. */
export type Encoder = (values: Float32Array, layout: Layout) => ImageTensor["data"];

const QUANTIZED_TYPES = ["uint8", "int8", "uint16", "int16"];

/** For the types that can hold pixels that are not normalized. */
const PIXEL_ENCODERS: Partial<Record<string, Encoder>> = {
  uint8: (values) => new Uint8Array(rounded(values, 0)),
  int8: (values) => new Int8Array(rounded(values, -128)),
  int32: (values) => new Int32Array(rounded(values, 0)),
};

const ADVICE =
  "Pass range, such as [0, 1] or [-1, 1], or mean and std in pixel values from 0 to 255, as the model was trained";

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
  const isFloat = info.dtype === "float32";

  if (!isFloat && !(info.quantization && QUANTIZED_TYPES.includes(info.dtype))) {
    if (!asPixels) throw badInput(`${input}, but an image can be float32, uint8, int8, int32 or quantized 16-bit`);
    if (!asked || changesNothing(asked)) return asPixels;
    throw badOption(`${input} and not quantized, so it takes pixels as they are. Leave out range, mean and std`);
  }
  if (!normalization) {
    if (asPixels) return asPixels;
    throw badOption(`${input}, and the model does not say how to normalize its pixels. ${ADVICE}`);
  }
  if (!suits(normalization, channels)) {
    const found = `mean [${normalization.mean.join(", ")}] and std [${normalization.std.join(", ")}]`;
    if (asked) throw badOption(`${input}, and ${found} do not suit its ${channels} channel(s)`);
    throw badOption(`${input}, and the model's own ${found} do not suit its ${channels} channel(s). ${ADVICE}`);
  }
  return (values, layout) => {
    const reals = normalized(values, layout, normalization);
    return isFloat ? reals : quantize(reals, { ...info, shape: shapeOf(layout) });
  };
}
