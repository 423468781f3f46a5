import { at } from "./values.js";

/**
 * Gives the indices of the scores that are not below `least`, best first. Equal scores keep their order, and NaN comes
 * last.
 */
export function bestFirst(scores: readonly number[], least = -Infinity): number[] {
  const keys = scores.map((score) => (Number.isNaN(score) ? -Infinity : score));
  return [...keys.keys()]
    .filter((index) => !(at(scores, index) < least))
    .sort((a, b) => at(keys, b) - at(keys, a) || a - b);
}
