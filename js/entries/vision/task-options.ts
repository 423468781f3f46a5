// The options that `detect` and `segment` share.
import { isListOf, isWholeNumber, labels, name, oneOf, type Rules, score, signal } from "../../util/rules.js";
import { IMAGE_RULES } from "./options.js";
import type { TaskOptions } from "./task-types.js";

const { range, mean, std, fit, background, layout } = IMAGE_RULES;
export const isCount = (value: unknown) => isWholeNumber(value, 1, 2 ** 31 - 1);

export const TASK_RULES: Rules<TaskOptions> = {
  threshold: score,
  labels,
  range,
  mean,
  std,
  fit,
  background,
  layout,
  size: ["a whole number of pixels, or [width, height]", (value) => isCount(value) || isListOf(value, isCount, [2])],
  activation: oneOf("none", "sigmoid", "softmax"),
  output: name,
  signature: name,
  signal,
};
