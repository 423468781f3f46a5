import { median } from "./statistics.js";

/** V8 optimizes a wasm function in the background once it is hot, so the first turns are not counted. */
export const WARM_UP_ROUNDS = 2;
/** One run as long as this makes all its functions hot, so one round is enough to warm up. */
const LONG_RUN_MS = 100;

/**
 * @param {((round: number) => Promise<number[]>)[]} turns Each times some runs. The rounds below 0 warm up.
 * @returns {Promise<number[][]>} for each, its median in each round
 */
export async function alternate(turns, rounds) {
  async function play(round) {
    const medians = [];
    // The order flips, so that a drift in the machine's speed favours none.
    for (const index of round % 2 === 0 ? turns.keys() : [...turns.keys()].reverse())
      medians[index] = median(await turns[index](round));
    return medians;
  }
  for (let round = -WARM_UP_ROUNDS; round < 0; round++) if (Math.min(...(await play(round))) > LONG_RUN_MS) break;
  const played = [];
  for (let round = 0; round < rounds; round++) played.push(await play(round));
  return turns.map((_, index) => played.map((medians) => medians[index]));
}
