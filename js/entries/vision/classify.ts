import { quoted } from "../../errors.js";
import { typeText } from "../../tensor/dtypes.js";
import { fromHalf, isHalf } from "../../tensor/halves.js";
import type { Model, Tensor } from "../../types.js";
import { at } from "../../util/values.js";
import { badInput } from "../shared/errors.js";
import { calibrate } from "./calibration.js";
import type { Job } from "./jobs/job.js";
import { checkImageOptions, CLASSIFY_RULES } from "./options.js";
import { performTask, running } from "./run.js";
import { bestClasses, outputOf } from "./task.js";
import type { Classification, ClassifyOptions, ImageSource } from "./types.js";

function scoresOf(name: string, { dtype, shape, data }: Tensor): number[] {
  // The first of several axes is the batch.
  const isList = shape.length <= 1 || (shape[0] === 1 && shape.filter((size) => size !== 1).length <= 1);
  if (isHalf(dtype) && isList) return Array.from(data as Uint16Array, (bits) => fromHalf(dtype, bits));
  if (/^(float(32|64)|u?int\d+)$/.test(dtype) && isList) {
    return Array.from(data as ArrayLike<number | bigint>, Number);
  }
  throw badInput(
    `classify: the output ${quoted(name)} is ${typeText({ dtype, shape })}, which is not a list of scores for one image`,
  );
}

/** @internal Its type would bring the DOM's into the published declarations. */
export const CLASSIFY_JOB: Job<ClassifyOptions, Classification[]> = {
  name: "classify",
  plan(options, models) {
    const model = at(models, 0);
    const output = outputOf("classify", model, options.output);
    return running(model, at(model.inputs, 0), options, ({ outputs }) => {
      const scores = calibrate(scoresOf(output.name, outputs[output.name] as Tensor), output);
      return bestClasses("classify", scores, output, options);
    });
  },
};

/** Runs an image classifier, and gives its best classes, best first. */
export async function classify(
  model: Model,
  image: ImageSource,
  options: ClassifyOptions = {},
): Promise<Classification[]> {
  checkImageOptions("classify", options, CLASSIFY_RULES);
  return performTask(CLASSIFY_JOB, model, image, options);
}
