import { atLeast, isListOf, labels, name, oneOf, type Rules, score, signal } from "../../util/rules.js";
import { badOption, checkOptions } from "../shared/errors.js";
import type { ClassifyOptions, ImageOptions } from "./types.js";

const isLevel = (value: unknown) => typeof value === "number" && value >= 0 && value <= 255;
const isDivisor = (value: unknown) => Number.isFinite(value) && value !== 0;

/** No image is near this size, and the kernels' float32 still tells pixels apart here. */
const isCoordinate = (value: unknown): value is number => typeof value === "number" && Math.abs(value) <= 1e6;

function isRegion(value: unknown): boolean {
  const { x, y, width, height, angle = 0 } = Object(value) as Record<string, unknown>;
  return [x, y, angle].every(isCoordinate) && [width, height].every((size) => isCoordinate(size) && size >= 1e-6);
}

export const IMAGE_RULES: Rules<ImageOptions> = {
  range: [
    "two different numbers, [low, high]",
    (value) => isListOf(value, Number.isFinite, [2]) && value[0] !== value[1],
  ],
  mean: ["a number, or one for each channel", (value) => isListOf([value].flat(), Number.isFinite, [1, 3, 4])],
  std: ["a number other than 0, or one for each channel", (value) => isListOf([value].flat(), isDivisor, [1, 3, 4])],
  fit: oneOf("stretch", "letterbox", "cover"),
  region: ["{ x, y, width, height } in pixels, with sizes above 0 and perhaps an angle in radians", isRegion],
  background: ["a number from 0 to 255, or three of them", (value) => isLevel(value) || isListOf(value, isLevel, [3])],
  layout: oneOf("nhwc", "nchw"),
};

export const CLASSIFY_RULES: Rules<ClassifyOptions> = {
  ...IMAGE_RULES,
  top: atLeast(1),
  minScore: score,
  signature: name,
  output: name,
  labels,
  signal,
};

function conflictIn({ range, mean, std }: ImageOptions): string | undefined {
  if (range && (mean ?? std) !== undefined) return 'pass either "range", or "mean" and "std", not both';
  return (mean === undefined) === (std === undefined) ? undefined : 'the options "mean" and "std" go together';
}

/** Throws for an unknown option, a wrong value, or two that do not go together. */
export function checkImageOptions<Options extends ImageOptions>(
  caller: string,
  options: Options,
  rules: Rules<Options>,
): void {
  checkOptions(caller, options, rules);
  const conflict = conflictIn(options);
  if (conflict) throw badOption(`${caller}: ${conflict}`);
}
