// Greedy decoding in float32, through transformers.js, must choose the tokens that PyTorch does.
import { describe, expect, test } from "@jest/globals";
import { sample, sampleSeed } from "../support/sample.js";
import { PATIENCE_MS, runTrial } from "./child.js";
import { greedyTokens } from "./expected.js";
import { speechFile } from "./speech.js";

const STORY = "Once upon a time, in a small village at the foot of a very tall mountain, there lived";
const SHORT = "The best way to learn";

// Each model takes its batches in turn: a prompt, a shorter one, and two at once.
const PADDED = { batches: [[STORY], [SHORT], [SHORT, STORY]], count: 40 };
/** GroupQueryAttention cannot skip padding on the left, so these prompts have five tokens each. */
const UNPADDED = { batches: [[STORY], [SHORT], [SHORT, "My favourite city is a"]], count: 40 };

const LETTER =
  "Translate to German: My brother and I walked along the river until the sun went down, and then we took the train home.";
const QUESTION = "Translate to French: The house is small.";
const TRANSLATIONS = { batches: [[LETTER], [QUESTION], [QUESTION, LETTER]], count: 40 };

const SMOLLM2 = [
  { name: "smollm2", job: PADDED },
  { name: "smollm2-gqa", job: UNPADDED },
];
const OTHERS = [
  { name: "distilgpt2", job: PADDED },
  { name: "flan-t5", job: TRANSLATIONS },
];

const onThreads = (models) =>
  models.flatMap((model) => sample([1, 2], 2, `threads of ${model.name}`).map((threads) => ({ ...model, threads })));

/** A row of a token or two would prove little. */
function expectTokens(actual, expected) {
  for (const row of expected.flat()) expect(row.length).toBeGreaterThan(4);
  expect(actual).toEqual(expected);
}

describe("PyTorch's tokens come from", () => {
  test.each(onThreads([...SMOLLM2, ...sample(OTHERS, 2, "generators of text")]))(
    "$name on $threads thread(s)",
    async ({ name, threads, job }) =>
      expectTokens(await runTrial("writeGreedily", { name, threads }, job), await greedyTokens(name, job)),
    PATIENCE_MS,
  );

  test.each(onThreads([{ name: "whisper-published" }, ...(sampleSeed ? [] : [{ name: "whisper" }])]))(
    "$name on $threads thread(s)",
    async ({ name, threads }) => {
      const job = { batches: [[30], [3], [10, 20]], count: 128, speech: await speechFile() };
      expectTokens(await runTrial("hearGreedily", { name, threads }, job), await greedyTokens(name, job));
    },
    PATIENCE_MS,
  );
});

test.each(sample(SMOLLM2, 2, "interruptions"))(
  "a timer can stop $name, which then still gives PyTorch's tokens",
  async ({ name, job }) => {
    const [expected] = await greedyTokens(name, job);
    const { stopped, madeAtTimer, afterwards } = await runTrial("interrupt", { name }, job);
    // A timer that could not fire before the last token has no count, or one of 1,000.
    expect(madeAtTimer).toBeLessThan(999);
    expect([madeAtTimer, madeAtTimer + 1]).toContain(stopped.length);
    expect(stopped.slice(0, 5)).toEqual(expected[0].slice(0, 5));
    expect(afterwards).toEqual(expected);
  },
  PATIENCE_MS,
);
