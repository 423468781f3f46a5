// Gives a model an image as its family expects, wherever the caller's options leave that open.
import { at } from "../../util/values.js";
import { badOption } from "../shared/errors.js";
import { describeInput } from "./errors.js";
import type { Hosted, Work } from "./jobs/job.js";
import { layoutOf, shapeOf } from "./layout.js";
import { type ImageRun, running } from "./run.js";
import type { SamplingOptions } from "./sampling/sample.js";
import type { TaskOptions } from "./task-types.js";

/** How a family of models is trained to see an image. */
export type Conventions = Pick<TaskOptions, "range" | "fit" | "background" | "size"> & Pick<SamplingOptions, "smooth">;

export function runningAsUsual<Result>(
  model: Hosted,
  options: TaskOptions,
  usual: Conventions,
  finish: (run: ImageRun) => Result,
): Work<Result> {
  const info = at(model.inputs, 0);
  const { mean, std, fit = usual.fit, background = usual.background } = options;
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

  const settings = { range, mean, std, fit, background, layout, smooth: usual.smooth } as const;
  return running(model, { ...info, shape: shapeOf(sized) }, settings, finish);
}
