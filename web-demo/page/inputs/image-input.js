// Finds the input of a model that takes a picture, and the ways in which its pixels may be scaled.
import { imageToTensor } from "tensorlane/vision";

/**
 * @typedef {import("tensorlane").TensorInfo} TensorInfo
 * @typedef {{ info: TensorInfo, index: number, width: number, height: number, channelsFirst: boolean }} ImageInput
 *   No size in its `info` is free.
 */

const FREE_IMAGE_SIDE = 256;
/** Most classifiers from PyTorch, whose channels come first, were trained at this size, and some work at no other. */
const FREE_PYTORCH_SIDE = 224;
const LEAST_IMAGE_SIDE = 16;

/** The options to offer for `imageToTensor`, when a model does not say how its pixels are normalized. */
export const RANGES = {
  "0 to 1": { range: [0, 1] },
  "−1 to 1": { range: [-1, 1] },
  "0 to 255": { range: [0, 255] },
  "ImageNet's mean and std": { mean: [123.675, 116.28, 103.53], std: [58.395, 57.12, 57.375] },
};

const BLACK_PIXEL = { data: Uint8Array.of(0, 0, 0, 255), width: 1, height: 1 };

/**
 * Finds the first input that can hold one grey or colour picture.
 * @param {readonly TensorInfo[]} inputs
 * @returns {ImageInput | undefined}
 */
export function findImageInput(inputs) {
  for (const [index, info] of inputs.entries()) {
    if (info.shape?.length !== 4 || Math.abs(info.shape[0]) !== 1) continue;
    if (!["float32", "float16", "uint8", "int8"].includes(info.dtype)) continue;
    const sizes = info.shape.map((size, axis) => (size < 0 && /channel/i.test(info.axisNames?.[axis]) ? 3 : size));
    const channelsFirst = ![1, 3].includes(sizes[3]);
    if (channelsFirst && ![1, 3].includes(sizes[1])) continue;
    const side = channelsFirst ? FREE_PYTORCH_SIDE : FREE_IMAGE_SIDE;
    const shape = sizes.map((size, axis) => (axis === 0 ? 1 : size < 0 ? side : size));
    const [height, width] = shape.slice(channelsFirst ? 2 : 1);
    if (Math.min(width, height) >= LEAST_IMAGE_SIDE)
      return { info: { ...info, shape }, index, width, height, channelsFirst };
  }
  return undefined;
}

/**
 * Measures how far a range is from the range of real numbers that an 8-bit input can hold.
 * @param {keyof typeof RANGES} name
 * @param {TensorInfo} info
 */
function misfit(name, { dtype, quantization: { scales, zeroPoints } }) {
  const { range, mean, std } = RANGES[name];
  const ends = range ?? mean.flatMap((centre, channel) => [0, 255].map((pixel) => (pixel - centre) / std[channel]));
  const lowest = ((dtype === "int8" ? -128 : 0) - zeroPoints[0]) * scales[0];
  return Math.abs(Math.min(...ends) - lowest) + Math.abs(Math.max(...ends) - lowest - 255 * scales[0]);
}

/**
 * Lists the ways in which an input's pixels may be scaled, with the likeliest first. The list is empty if the model's
 * metadata or its quantization settles the question.
 * @param {ImageInput | undefined} image
 * @returns {Promise<string[]>}
 */
export async function rangesFor(image) {
  if (!image) return [];
  const { info, channelsFirst } = image;
  const refusal = await imageToTensor(BLACK_PIXEL, info).catch((error) => error);
  if (refusal.code !== "invalid-option") return [];
  const channels = info.shape[channelsFirst ? 1 : 3];
  const fitting = Object.keys(RANGES).filter((name) => (RANGES[name].mean?.length ?? channels) === channels);
  return info.quantization ? fitting.sort((a, b) => misfit(a, info) - misfit(b, info)) : fitting;
}
