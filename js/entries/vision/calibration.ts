// Applies the score calibration of TFLite's metadata, with the arithmetic of MediaPipe and the Task library.
import { quoted } from "../../errors.js";
import type { Calibration, TensorInfo } from "../../types.js";
import { at, describeValue, DETACHED, isDetached, kindOf } from "../../util/values.js";
import { badInput, badModel } from "../shared/errors.js";

const TINY = 1e-16;

/** Below `TINY` the logarithm is mirrored, so that every score has one and their order is kept. */
const log = (x: number) => (x < TINY ? 2 * Math.log(TINY) - Math.log(2 * TINY - x) : Math.log(x));

const TRANSFORMATIONS: Partial<Record<Calibration["transformation"], (score: number) => number>> = {
  identity: (score) => score,
  log,
  "inverse-logistic": (score) => log(score) - log(1 - score),
};

function isSound(numbers: readonly number[]): boolean {
  return [0, 3, 4].includes(numbers.length) && !numbers.some(Number.isNaN) && (numbers[0] ?? 0) >= 0;
}

/**
 * `count` is the number of classes, if it is known. A file's last line break may start an empty line that is not a
 * class.
 */
function problemWith({ sigmoids }: Calibration, count: number | undefined): string | undefined {
  if (sigmoids.length === 0) return "its file is missing or empty";
  const line = sigmoids.findIndex((numbers) => !isSound(numbers));
  if (line >= 0) return `line ${line + 1} of its file is not a scale from 0 up, a slope, an offset and perhaps a score`;
  const used = sigmoids.findLastIndex((numbers) => numbers.length > 0) + 1;
  if (count === undefined || (used <= count && count <= sigmoids.length)) return undefined;
  return `its file has ${used > count ? used : sigmoids.length} lines for ${count} classes`;
}

function numbersOf(name: string, list: ArrayLike<number>): number[] {
  if (isDetached(list)) throw badInput(`calibrate: the array of ${name} ${DETACHED}`);
  if (Array.isArray(list) || /^(Float|Int|Uint)\d+Array$/.test(kindOf(list))) return Array.from(list);
  throw badInput(`calibrate: the ${name} must be an array of numbers, not ${describeValue(list)}`);
}

/**
 * Calibrates an output's dequantized scores as the model's metadata says, or copies them if it has no calibration.
 * There must be one score for each class, unless `classes` gives the class of each score, as a detector does.
 */
export function calibrate(
  scores: ArrayLike<number>,
  info: Pick<TensorInfo, "name" | "calibration">,
  classes?: ArrayLike<number>,
): number[] {
  const values = numbersOf("scores", scores);
  const indices = classes === undefined ? undefined : numbersOf("classes", classes);
  if (typeof (Object(info) as Partial<TensorInfo>).name !== "string") {
    throw badInput(`calibrate: the second argument must be one of a model's outputs, not ${describeValue(info)}`);
  }
  if (indices && indices.length !== values.length) {
    throw badInput(`calibrate: there are ${indices.length} classes for ${values.length} scores`);
  }
  const { name, calibration } = info;
  if (!calibration) return values;

  const refusal = (problem: string) => badModel(`The score calibration of ${quoted(name)} cannot be used: ${problem}`);
  const transform = TRANSFORMATIONS[calibration.transformation];
  if (!transform) throw refusal("its transformation is unknown");
  const problem = problemWith(calibration, indices ? undefined : values.length);
  if (problem) throw refusal(problem);
  return values.map((score, position) => {
    const index = indices ? at(indices, position) : position;
    const sigmoid = calibration.sigmoids[index];
    if (!sigmoid) throw refusal(`its file has no line for the class ${index}`);
    const [scale, slope = 0, offset = 0, least = -Infinity] = sigmoid;
    if (scale === undefined || score < least) return calibration.defaultScore;
    return Math.fround(scale / (1 + Math.exp(-(slope * transform(score) + offset))));
  });
}
