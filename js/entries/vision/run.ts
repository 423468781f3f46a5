// What the jobs of the tasks that run one model on one image share.
import type { Model, Tensor, TensorInfo } from "../../types.js";
import { at, kindOf } from "../../util/values.js";
import type { Hosted, Job, Work } from "./jobs/job.js";
import { type JobOptions, perform } from "./jobs/perform.js";
import type { Size } from "./limits.js";
import { preparationOf } from "./preparation.js";
import { sample, type SamplingOptions, shrinkageOf } from "./sampling/sample.js";
import { copyOf } from "./sampling/view.js";
import { signatureOf } from "./task.js";
import type { ImageOptions, ImageSource, ImageTransform } from "./types.js";

/** Its width and height are those of the upright image. */
export interface ImageRun extends Size {
  /** They are dequantized. */
  outputs: Record<string, Tensor>;
  /** The size of the tensor that the model got. */
  input: Size;
  transform: ImageTransform;
}

/** The work of running a model on the picture as the input `info`, and of making a result of that. */
export function running<Result>(
  model: Hosted,
  info: TensorInfo,
  options: ImageOptions & SamplingOptions,
  finish: (run: ImageRun) => Result,
): Work<Result> {
  const preparation = preparationOf(info, options);
  return {
    shrinkage: (upright) => shrinkageOf(preparation, upright),
    async read(picture) {
      const { data, shape, transform } = sample(picture, preparation);
      const tensors = await model.run({ data, shape });
      const rows = shape.length - (preparation.layout.channelsFirst ? 2 : 3);
      return finish({
        outputs: Object.fromEntries(model.outputs.map(({ name }, index) => [name, at(tensors, index)])),
        input: { width: at(shape, rows + 1), height: at(shape, rows) },
        transform,
        width: picture.width,
        height: picture.height,
      });
    },
  };
}

/** Copies an option, which the caller may change later. A framework's proxy of one could not be posted either. */
function plain(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(plain);
  if (kindOf(value) !== "Object") return value;
  return Object.fromEntries(Object.entries(value as object).map(([key, each]) => [key, plain(each)]));
}

/** Has a task's job done with its options, which have been checked. */
export function performTask<Options extends ImageOptions, Result>(
  job: Job<Options, Result>,
  model: Model,
  image: ImageSource,
  { signature, signal, region, ...rest }: Options & JobOptions,
): Promise<Result> {
  signatureOf(job.name, model, signature);
  const options = { ...(plain(rest) as Options), ...(region && { region: copyOf(region) }) };
  return perform(job, [model], image, options, { signature, signal });
}
