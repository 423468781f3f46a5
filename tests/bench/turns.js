import { median } from "./statistics.js";

/** V8 optimizes a wasm function in the background once it is hot, so the first turns are not counted. */
const WARM_UP_ROUNDS = 2;

/**
 * @param {(() => Promise<number[]>)[]} turns Each times some runs.
 * @returns {Promise<number[][]>} for each, its median in each round
 */
export async function alternate(turns, rounds) {
  const medians = turns.map(() => []);
  for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
    // The order flips, so that a drift in the machine's speed favours none.
    for (const index of round % 2 === 0 ? turns.keys() : [...turns.keys()].reverse()) {
      const times = await turns[index]();
      if (round >= 0) medians[index].push(median(times));
    }
  }
  return medians;
}
