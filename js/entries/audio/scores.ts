// Reads one score for each class from an output that may have them for several frames.
import { elementCount } from "../../tensor/dtypes.js";
import type { Tensor, TensorInfo } from "../../types.js";
import { at } from "../../util/values.js";
import { badInput, badOption } from "../shared/errors.js";
import { calibrate } from "../vision/calibration.js";
import { describeOutput, floatsOf } from "../vision/task.js";

/** Gives the last axis that has an entry for each label, or -1. A first axis of one entry is a batch, if others follow. */
export function axisOfLabels(shape: readonly number[], labels: readonly string[] | undefined): number {
  const axis = shape.lastIndexOf(labels?.length ?? NaN);
  return axis === 0 && shape[0] === 1 && shape.length > 1 ? -1 : axis;
}

/** Gives the mean of each class's calibrated scores. The classes are along the labels' axis, or else along the last. */
export function meanScores(tensor: Tensor, info: TensorInfo, labels: readonly string[] | undefined): number[] {
  const { shape } = tensor;
  const found = describeOutput("classifyAudio", info.name, tensor);
  const values = floatsOf("classifyAudio", info.name, tensor);
  if (values.length === 0 || shape.filter((size) => size !== 1).length > 2) {
    throw badInput(`${found}, which is not a list of scores, nor one for each frame`);
  }
  if (!labels && shape.at(-1) === 1 && values.length > 1) {
    throw badOption(`${found}, which may be classes or frames. Give the option "labels", with a name for each class`);
  }
  // The model's own labels show the axis even if others replace them. A count that does not match is refused later.
  const own = axisOfLabels(shape, info.labels);
  const axis = own < 0 ? axisOfLabels(shape, labels) : own;
  const classes = shape.at(axis) ?? 1;
  const stride = axis < 0 ? 1 : elementCount(shape.slice(axis + 1));
  const frames = values.length / classes;
  const sums = new Array<number>(classes).fill(0);
  for (let frame = 0; frame < frames; frame++) {
    const first = Math.floor(frame / stride) * stride * classes + (frame % stride);
    const scores = sums.map((_sum, index) => at(values, first + index * stride));
    calibrate(scores, info).forEach((score, index) => (sums[index] = at(sums, index) + score));
  }
  return sums.map((sum) => sum / frames);
}
