import { at } from "./values.js";

/** The indices of the scores. Equal scores keep their order, and NaN comes last. */
export function bestFirst(scores: readonly number[]): number[] {
  const keys = scores.map((score) => (Number.isNaN(score) ? -Infinity : score));
  return [...keys.keys()].sort((a, b) => at(keys, b) - at(keys, a) || a - b);
}
