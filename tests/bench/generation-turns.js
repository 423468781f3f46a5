// The work that the generation benchmark times. Every answer is checked, so that a wrong one cannot pass for a fast one.
import { CACHE_BYTES_PER_TOKEN } from "../generation/folders.js";
import { shareHeard } from "../generation/speech.js";
import { median } from "./statistics.js";

/** SmolLM2 has a token for each character of this, and any sound copy of it can count on. */
const COUNTING = Array.from({ length: 500 }, (_, index) => index + 1).join(", ");
const SHORT_PROMPT = 16;
const WARM_UP_PROMPT = 64;
const LONG_PROMPT = 256;

/** A turn of decoding takes about this long, so a slow contender makes fewer tokens, with a shorter cache. */
const TURN_MS = 1000;
const [FEWEST_TOKENS, MOST_TOKENS] = [5, 65];

/** Gives the times at which the tokens came. */
async function countOn({ runtime, call }, length, count) {
  const { text, promptLength, times } = await call("complete", COUNTING.slice(0, length), count);
  if (promptLength !== length || times.length !== count)
    throw new Error(`${runtime} read ${promptLength} tokens and made ${times.length}, not ${length} and ${count}.`);
  if (!text.startsWith(COUNTING.slice(length, length + Math.min(count, FEWEST_TOKENS))))
    throw new Error(`${runtime} did not count on, but wrote ${JSON.stringify(text)}.`);
  return times;
}

const meanGap = (times) => (times.at(-1) - times[0]) / (times.length - 1);

/** The time is the mean from one token to the next, with the choice of the token. */
export function decoding(generator) {
  let count = FEWEST_TOKENS;
  return async () => {
    const ms = meanGap(await countOn(generator, SHORT_PROMPT, count));
    count = Math.max(FEWEST_TOKENS, Math.min(MOST_TOKENS, Math.round(TURN_MS / ms)));
    return ms;
  };
}

/** The time is that from the text to the first new token. A shorter prompt warms up, as wllama takes many seconds. */
export function prompting(generator) {
  return async (round) => (await countOn(generator, round < 0 ? WARM_UP_PROMPT : LONG_PROMPT, 1))[0];
}

/** The time is that from the samples to the text. */
export function transcribing({ runtime, call }) {
  return async () => {
    const { text, ms } = await call("transcribe");
    if (shareHeard(text) < 0.9) throw new Error(`${runtime} heard ${JSON.stringify(text)}.`);
    return ms;
  };
}

/** Makes 1,000 tokens. The `early` and `late` times are medians of the first and the last hundred. */
export async function longGeneration(generator, cpu) {
  const count = 1000;
  await countOn(generator, SHORT_PROMPT, 32);
  await cpu.idle();
  const before = await generator.call("statistics");
  const times = await countOn(generator, SHORT_PROMPT, count);
  const { stages, heap } = await generator.call("statistics");
  const gaps = times.slice(1).map((time, index) => time - times[index]);
  const [early, late] = [gaps.slice(0, 100), gaps.slice(-100)].map(median);
  const cache = (SHORT_PROMPT + count) * CACHE_BYTES_PER_TOKEN;
  return { early, late, mean: meanGap(times), slowest: Math.max(...gaps), stages, growth: heap - before.heap, cache };
}
