// Decoders must give the logits that Python's onnxruntime does for the same file. README.md explains the tolerance.
import { expect, test } from "@jest/globals";
import { sample } from "../support/sample.js";
import { PATIENCE_MS, runTrial } from "./child.js";
import { recordedLogits } from "./expected.js";

/** The share of the largest logit by which one may be off, as for every whole ONNX model. */
const SHARE = 5e-4;
/** Two runtimes that round as much as each other, but differently, are at most this many times as far apart. */
const SPREADS = 2;

const single = (count, rows = 1) => Array(count).fill(Array(rows).fill(1));
/** A prompt, single tokens, and then several at once on top of the cache, as in a chat's second turn. */
const CHAT = [[61], ...single(8), [7], ...single(4)];
/** The cache passes 128, 256 and 512 rows, where it may have to move, on a step of one token. */
const LONG = [[3], ...single(3), [120], ...single(5), [123], ...single(5), [251], ...single(5)];
const RIGHT_PADDED = [[9, 14], ...single(6, 2)];

const FORMS = ["smollm2", "smollm2-gqa"];
const CASES = [
  ...FORMS.map((name) => ({ name, dtype: "q4", steps: CHAT })),
  ...sample(FORMS, 2, "float16 decoders").map((name) => ({ name, dtype: "fp16", steps: CHAT })),
  ...sample(FORMS, 2, "long caches").map((name) => ({ name, dtype: "fp32", steps: LONG })),
  { name: "smollm2-gqa", dtype: "fp32", steps: RIGHT_PADDED },
];

test.each(CASES)(
  "$name in $dtype has onnxruntime's logits over $steps.length steps",
  async ({ name, dtype, steps }) => {
    const results = await runTrial("followSteps", { name, dtype }, await recordedLogits(name, dtype, steps));
    expect(results).toHaveLength(steps.length);
    const most = (read) => Math.max(...results.map(read));
    for (const measure of ["worst", "rms"]) {
      const [ours, spread] = [most((each) => each[measure]), most((each) => each.spread[measure])];
      const tolerance = Math.max(SHARE * most((each) => each.largest), SPREADS * spread);
      const [a, b, c] = [ours, spread, tolerance].map((value) => value.toPrecision(2));
      process.stderr.write(`${name} in ${dtype}, ${measure}: off by ${a}, with a spread of ${b} and a limit of ${c}\n`);
      expect(ours).toBeLessThan(tolerance);
    }
  },
  PATIENCE_MS,
);
