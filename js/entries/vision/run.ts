// Runs a model whose only input is an image.
import type { Model, Signature, Tensor, TensorInfo } from "../../types.js";
import { at } from "../../util/values.js";
import type { Job } from "./jobs/job.js";
import { type JobOptions, perform } from "./jobs/perform.js";
import { preparationOf } from "./preparation.js";
import { type Preparation, sample, type SamplingOptions, shrinkageOf } from "./sampling/sample.js";
import type { ImageOptions, ImageSource, ImageTransform } from "./types.js";

export interface ImageRun<Outputs = Record<string, Tensor>> {
  /** They are dequantized. */
  outputs: Outputs;
  /** The shape of the tensor that the model got. */
  shape: number[];
  transform: ImageTransform;
  /** The size of the upright image. */
  width: number;
  height: number;
}

export const RUN_JOB: Job<Preparation, ImageRun<Tensor[]>> = {
  name: "run",
  shrinkage: shrinkageOf,
  async work(picture, preparation, runs) {
    const { data, shape, transform } = sample(picture, preparation);
    const { width, height } = picture;
    return { outputs: await at(runs, 0)({ data, shape }), shape, transform, width, height };
  },
};

/** The options have been checked. */
export async function runOnImage(
  model: Model,
  image: ImageSource,
  info: TensorInfo,
  { signature, signal, ...options }: ImageOptions & SamplingOptions & JobOptions,
): Promise<ImageRun> {
  const run = await perform(RUN_JOB, [model], image, preparationOf(info, options), { signature, signal });
  const { outputs } = signature === undefined ? model : (model.signatures[signature] as Signature);
  return { ...run, outputs: Object.fromEntries(outputs.map(({ name }, index) => [name, at(run.outputs, index)])) };
}
