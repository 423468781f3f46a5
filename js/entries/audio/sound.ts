// A sound as the readers give it, and the limits on one.
import { TensorlaneError } from "#tensorlane";
import { isWholeNumber, type Rule } from "../../util/rules.js";

/** One channel, which is converted a part at a time, so that a long file is never held as floats at its own rate. */
export interface Sound {
  /** The name by which messages refer to it. */
  readonly name: string;
  readonly rate: number;
  readonly length: number;
  /** Gives the samples from `start` up to `end`, which lie within the sound. Full scale is -1 to 1. */
  read(start: number, end: number): Float32Array;
}

export const [MIN_RATE, MAX_RATE] = [1000, 768_000];
const MAX_SAMPLES = 2 ** 28;

export const RATES = `a whole number from ${MIN_RATE} to ${MAX_RATE}`;
export const isRate = (value: unknown): value is number => isWholeNumber(value, MIN_RATE, MAX_RATE);
export const RATE_RULE: Rule = [RATES, isRate];

export function checkLength(subject: string, samples: number, rate: number): void {
  if (samples <= MAX_SAMPLES) return;
  throw new TensorlaneError(
    "limit-exceeded",
    `${subject} has ${samples} samples at ${rate} Hz. The limit is ${MAX_SAMPLES}`,
  );
}
