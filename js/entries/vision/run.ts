import type { Model, RunOptions, Tensor, TensorInfo } from "../../types.js";
import { abortable } from "../../util/abort.js";
import { readImage } from "./source.js";
import { imageToTensor } from "./tensor.js";
import type { ImageOptions, ImageSource, ImageTransform } from "./types.js";

export interface ImageRun {
  /** They are dequantized. */
  outputs: Record<string, Tensor>;
  /** The shape of the tensor that the model got. */
  shape: number[];
  transform: ImageTransform;
  /** The size of the upright image. */
  width: number;
  height: number;
}

/** Runs a model whose only input is an image. The options have been checked. */
export async function runOnImage(
  model: Model,
  image: ImageSource,
  info: TensorInfo,
  { signature, signal, ...options }: ImageOptions & Pick<RunOptions, "signature" | "signal">,
): Promise<ImageRun> {
  signal?.throwIfAborted();
  const reading = readImage(image);
  const pixels = "then" in reading ? await abortable(reading, signal) : reading;
  const input = await imageToTensor(pixels, info, options);
  const outputs = await model.run(input, { signature, signal, dequantize: true });
  return { outputs, shape: input.shape, transform: input.transform, width: pixels.width, height: pixels.height };
}
