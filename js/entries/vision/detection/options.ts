import {
  atLeast,
  flag,
  isListOf,
  isWholeNumber,
  oneOf,
  problemWith,
  type Rule,
  type Rules,
} from "../../../util/rules.js";
import { kindOf } from "../../../util/values.js";
import { badOption } from "../../shared/errors.js";
import { checkImageOptions } from "../options.js";
import { isCount, TASK_RULES } from "../task-options.js";
import type { AnchorOptions, DetectOptions } from "./types.js";

const isPositive = (value: unknown) => Number.isFinite(value) && (value as number) > 0;
const positive: Rule = ["a number above 0", isPositive];

const ANCHOR_RULES: Rules<AnchorOptions> = {
  strides: ["a list of whole numbers above 0", (value) => isListOf(value, isCount)],
  minScale: positive,
  maxScale: positive,
  aspectRatios: ["a list of numbers above 0", (value) => isListOf(value, isPositive)],
  interpolatedAspectRatio: ["a number from 0 up", (value) => value === 0 || isPositive(value)],
  reduceLowestLayer: flag,
  fixedSize: flag,
  offset: ["two numbers, [x, y]", (value) => isListOf(value, Number.isFinite, [2])],
};

const DETECT_RULES: Rules<DetectOptions> = {
  top: atLeast(1),
  overlap: ["a number from 0 to 1", (value) => typeof value === "number" && value >= 0 && value <= 1],
  ...TASK_RULES,
  format: oneOf("yolov5", "yolov8", "end-to-end"),
  keypointShape: [
    "a count and 2 or 3, as in [17, 3]",
    (value) => isListOf(value, isCount, [2]) && isWholeNumber(value[1], 2, 3),
  ],
  masks: flag,
  anchors: [
    "a flat list of numbers, four for each anchor, or an object that says how to make them",
    (value) =>
      Array.isArray(value) ? value.every(Number.isFinite) : /^(Object|Float(32|64)Array)$/.test(kindOf(value)),
  ],
  boxOrder: oneOf("xy", "yx"),
  boxScales: ["four numbers above 0, [x, y, width, height]", (value) => isListOf(value, isPositive, [4])],
  boxSizes: oneOf("linear", "log"),
  hasBackground: flag,
};

export function problemWithAnchors(anchors: AnchorOptions): string | undefined {
  const { strides, fixedSize, minScale, maxScale } = anchors as Partial<AnchorOptions>;
  const isWhole = strides && (fixedSize === true || (minScale && maxScale));
  return (
    problemWith(anchors, ANCHOR_RULES) ??
    (isWhole ? undefined : 'there must be "strides", and either "fixedSize" or "minScale" and "maxScale"')
  );
}

export function checkDetectOptions(options: DetectOptions): void {
  checkImageOptions("detect", options, DETECT_RULES);
  const problem = kindOf(options.anchors) === "Object" && problemWithAnchors(options.anchors as AnchorOptions);
  if (problem) throw badOption(`detect: in "anchors", ${problem}`);
}
