import { isWholeNumber } from "../../util/rules.js";
import { describeValue } from "../../util/values.js";
import { badInput } from "../shared/errors.js";
import type { Job } from "./jobs/job.js";
import { perform } from "./jobs/perform.js";
import { checkImageOptions, IMAGE_RULES } from "./options.js";
import { preparationOf } from "./preparation.js";
import { type Preparation, sample, shrinkageOf } from "./sampling/sample.js";
import type { ImageInfo, ImageOptions, ImageSource, ImageTensor } from "./types.js";

const TENSOR_JOB: Job<Preparation, ImageTensor> = {
  name: "tensor",
  plan: (preparation) => ({
    shrinkage: (upright) => shrinkageOf(preparation, upright),
    read(picture) {
      const tensor = sample(picture, preparation);
      return { ...tensor, data: tensor.data.slice() } as ImageTensor;
    },
  }),
};

function checkInfo(info: unknown): void {
  const { dtype, shape } = Object(info) as Record<string, unknown>;
  const isSize = (size: unknown) => isWholeNumber(size, -1, Infinity);
  if (typeof dtype === "string" && (shape === null || (Array.isArray(shape) && shape.every(isSize)))) return;
  throw badInput(`imageToTensor: the second argument must be one of a model's inputs, not ${describeValue(info)}`);
}

/**
 * Decodes, resizes, normalizes and quantizes an image for one of a model's inputs. Raw pixels, canvases and frames
 * are read before this returns.
 */
export async function imageToTensor(
  image: ImageSource,
  info: ImageInfo,
  options: ImageOptions = {},
): Promise<ImageTensor> {
  checkImageOptions("imageToTensor", options, IMAGE_RULES);
  checkInfo(info);
  return perform(TENSOR_JOB, [], image, preparationOf(info, options), {});
}
