// Reads the file of a score calibration. Whoever applies it checks it, so that a damaged one keeps no model from running.
import type { Calibration } from "../../types.js";

const TRANSFORMATIONS = ["identity", "log", "inverse-logistic"] as const;

/** As C's `strtof` reads decimal numbers, but anything else is NaN. */
const floatOf = (text: string) => (text.trim() ? Math.fround(Number(text.replace(/inf(inity)?/i, "Infinity"))) : NaN);

/** A fifth number is enough to show that a line has too many. */
export function readSigmoids(lines: readonly string[]): Calibration["sigmoids"] {
  return lines.map((line) => (line.trim() ? line.split(",", 5).map(floatOf) : []));
}

/** The options are those of TFLite's `ScoreCalibrationOptions`. */
export function calibrationOf(
  [transformation, defaultScore]: readonly [number, number | "NaN"],
  sigmoids: Calibration["sigmoids"] = [],
): Calibration {
  return { transformation: TRANSFORMATIONS[transformation] ?? "unknown", defaultScore: Number(defaultScore), sigmoids };
}
