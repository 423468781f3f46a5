// Reads the benchmark's command line.

import { parseArgs } from "node:util";
import { WHOLE_ON_WEBNN } from "../corpus/models.js";
import { corpusModel } from "../support/corpus.js";

export const USAGE =
  "Usage: npm run bench -- [--models a,b] [--threads 1,2] [--backend wasm|webnn] [--rounds N] [--json]";

function count(flag, text) {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${flag} takes a whole number above 0, not "${text}".`);
  return Number(text);
}

export function readOptions() {
  const { values } = parseArgs({
    options: {
      models: { type: "string", default: WHOLE_ON_WEBNN.join() },
      threads: { type: "string", default: "1,2" },
      backend: { type: "string", default: "wasm" },
      rounds: { type: "string", default: "6" },
      json: { type: "boolean", default: false },
    },
  });
  if (!["wasm", "webnn"].includes(values.backend)) throw new Error(`There is no backend "${values.backend}".`);
  return {
    backend: values.backend,
    models: values.models.split(",").map((name) => corpusModel(name)),
    threadCounts: values.backend === "webnn" ? [1] : values.threads.split(",").map((text) => count("threads", text)),
    rounds: count("rounds", values.rounds),
    json: values.json,
  };
}
