// Runs a model on an image as its family expects, wherever the caller's options leave that open.
import type { Model, TensorInfo } from "../../types.js";
import { badOption } from "../shared/errors.js";
import { describeInput } from "./errors.js";
import { layoutOf, shapeOf } from "./layout.js";
import type { Size } from "./limits.js";
import { type ImageRun, runOnImage } from "./run.js";
import type { SamplingOptions } from "./sampling/sample.js";
import type { TaskOptions } from "./task-types.js";
import type { ImageSource } from "./types.js";

/** How a family of models is trained to see an image. */
export type Conventions = Pick<TaskOptions, "range" | "fit" | "background" | "size"> & Pick<SamplingOptions, "smooth">;

export interface TaskRun extends ImageRun {
  /** The size of the tensor that the model got. */
  input: Size;
}

export async function runWithConventions(
  model: Model,
  image: ImageSource,
  info: TensorInfo,
  options: TaskOptions,
  usual: Conventions,
): Promise<TaskRun> {
  const { mean, std, signature, signal, fit = usual.fit, background = usual.background } = options;
  const isNormalized = mean !== undefined || info.normalization !== undefined;
  const holdsReals = info.quantization !== undefined || info.dtype.startsWith("float");
  const range = options.range ?? (holdsReals && !isNormalized ? usual.range : undefined);

  const declared = layoutOf(info, options.layout);
  const layout = declared.channelsFirst ? "nchw" : "nhwc";
  const [width = -1, height = width] = [options.size ?? usual.size ?? []].flat();
  const sized = {
    ...declared,
    width: declared.width === -1 ? width : declared.width,
    height: declared.height === -1 ? height : declared.height,
  };
  if (options.size && (sized.width !== width || sized.height !== height)) {
    throw badOption(`${describeInput(info)}, so it cannot have the size ${width} by ${height}`);
  }

  const settings = { range, mean, std, fit, background, layout, smooth: usual.smooth, signature, signal } as const;
  const run = await runOnImage(model, image, { ...info, shape: shapeOf(sized) }, settings);
  return { ...run, input: layoutOf({ ...info, shape: run.shape }, layout) };
}
