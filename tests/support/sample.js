// Shortens the long suites. They run in full unless TENSORLANE_SAMPLE holds a seed, as it does in CI.
import { sha256 } from "../../scripts/lib/cache.js";

/** The seed, or undefined when every suite runs in full. */
export const sampleSeed = process.env.TENSORLANE_SAMPLE || undefined;

if (sampleSeed && !/^[1-9]\d{0,8}$/.test(sampleSeed))
  throw new Error(`TENSORLANE_SAMPLE takes a whole number from 1 to 999999999, not "${sampleSeed}".`);

/**
 * Gives the items that the seed chooses, in their own order, or all of them when there is no seed.
 * @template T
 * @param {T[]} items
 * @param {number} oneIn One item in this many is kept, rounding up.
 * @param {string} label Samples with different labels are independent, so together they cover more.
 * @returns {T[]}
 */
export function sample(items, oneIn, label) {
  if (!sampleSeed) return items;
  const ranks = items.map((_item, index) => sha256(`${sampleSeed} ${label} ${index}`));
  const chosen = new Set(ranks.toSorted().slice(0, Math.ceil(items.length / oneIn)));
  return items.filter((_item, index) => chosen.has(ranks[index]));
}
