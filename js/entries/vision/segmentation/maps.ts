// The three things that a segmenter's output can be: a map of classes, one mask, or a score for each class.
import { TensorlaneError } from "#tensorlane";
import { badInput, badOption } from "../../shared/errors.js";
import type { Activation } from "../task-types.js";
import { sigmoid } from "../task.js";
import { type Grid, stepsOf } from "./expand.js";

export interface ClassMap {
  /** What `expandClasses` takes. */
  grid: Grid;
  threshold?: number;
  /** A map of classes does not show how many the model has. */
  count?: number;
  /** Gives each cell's score for a class. */
  scoresOf(index: number): Float32Array;
}

export const MOST_CLASSES = 256;

/** Rounding, or a quantization's step, may take a probability just beyond 0 or 1. */
const SLACK = 0.01;

function areProbabilities(values: Float32Array): boolean {
  let outside = 0;
  for (let index = 0; index < values.length; index++)
    outside |= Number(Math.abs((values[index] as number) - 0.5) > 0.5 + SLACK);
  return outside === 0;
}

function tooMany(described: string): TensorlaneError {
  return new TensorlaneError("limit-exceeded", `${described}, and its classes are over the limit of ${MOST_CLASSES}`);
}

function needsActivation(described: string, likely: Activation): TensorlaneError {
  const advice = `Pass activation: "${likely}" if they are logits, or "none" to use them as they are`;
  return badOption(`${described}, and its numbers are not all from 0 to 1. ${advice}`);
}

/** Whether floats are classes, as some converters cast them. A mask of only 0 and 1 gives the same classes either way. */
export function areClasses(values: Float32Array): boolean {
  let cell = 0;
  while (cell < values.length && values[cell] === (values[cell] as number) >>> 0) cell++;
  return cell === values.length;
}

export function mapOfClasses(described: string, grid: Grid): ClassMap {
  const { values } = grid;
  for (let cell = 0; cell < values.length; cell++) {
    const value = values[cell] as number;
    if (value < 0) throw badInput(`${described}, and holds ${value}, which is not a class`);
    if (value >= MOST_CLASSES) throw tooMany(described);
  }
  return { grid, scoresOf: (index) => values.map((value) => Number(value === index)) };
}

export function mapOfMask(
  described: string,
  raw: Grid,
  activation: Activation | undefined,
  threshold: number,
): ClassMap {
  if (activation === "softmax")
    throw badOption(`${described}, and a softmax of one channel is always 1. Pass activation: "sigmoid" or "none"`);
  if (!activation && !areProbabilities(raw.values)) throw needsActivation(described, "sigmoid");
  const values = activation === "sigmoid" ? raw.values.map(sigmoid) : raw.values;
  return {
    grid: { ...raw, values },
    threshold,
    count: 2,
    scoresOf: (index) => (index ? values : values.map((value) => 1 - value)),
  };
}

export function mapOfScores(described: string, grid: Grid, activation: Activation | undefined): ClassMap {
  const { values, width, height, channels } = grid;
  if (channels > MOST_CLASSES) throw tooMany(described);
  const steps = stepsOf(grid);
  function scoresOf(index: number): Float32Array {
    // The classes need no activation, which keeps their order.
    if (!activation && !areProbabilities(values)) throw needsActivation(described, "softmax");
    const scores = new Float32Array(width * height);
    for (let cell = 0, start = 0; cell < scores.length; cell++, start += steps.cell) {
      const value = values[start + index * steps.channel] as number;
      let total = 0;
      if (activation === "softmax") {
        for (let each = 0; each < channels; each++)
          total += Math.exp((values[start + each * steps.channel] as number) - value);
      }
      scores[cell] = activation === "softmax" ? 1 / total : activation === "sigmoid" ? sigmoid(value) : value;
    }
    return scores;
  }
  return { grid, count: channels, scoresOf };
}
