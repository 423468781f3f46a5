// A long generation must neither compile on and on, nor keep more than its cache.
import { expect, test } from "@jest/globals";
import { sample } from "../support/sample.js";
import { PATIENCE_MS, runTrial } from "./child.js";
import { CACHE_BYTES_PER_TOKEN } from "./folders.js";

const TOKENS = 1000;

test.each(sample(["smollm2", "smollm2-gqa"], 2, "long generations"))(
  "over 1,000 tokens, %s compiles few stages, and its heap grows with its cache",
  async (name) => {
    const { tokens, statistics } = await runTrial("writeAtLength", { name, dtype: "q4" }, "1, 2, 3, 4, 5, 6,", TOKENS);
    expect(tokens).toHaveLength(TOKENS);
    const [first, last] = [statistics[0], statistics.at(-1)];
    expect(first.stages).toBeGreaterThan(0);
    expect(last.stages).toBeLessThan(12);
    // A cache has spare room of up to its own size. The rest is for the scores of attention, and for the masks.
    const growth = Math.max(...statistics.map(({ heap }) => heap)) - first.heap;
    expect(growth).toBeLessThan(2.2 * TOKENS * CACHE_BYTES_PER_TOKEN);
  },
  PATIENCE_MS,
);
