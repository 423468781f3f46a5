// Reads the benchmark's command line.

import { parseArgs } from "node:util";
import { WHOLE_ON_WEBNN } from "../corpus/models.js";
import { CONTENDERS } from "./contenders.js";
import { count, counts, modelNames } from "./flags.js";
import { findModel } from "./models.js";
import { SETS } from "./sets.js";

const PEERS = Object.keys(CONTENDERS).filter((name) => name !== "tensorlane");

export const USAGE = `Usage: npm run bench -- [--models a,b] [--peers ${PEERS}] [--threads 1,2] [--backend wasm|webnn] [--rounds N] [--tenfold] [--json] [--chart FILE]
--models also takes these sets: ${Object.keys(SETS).join(", ")}.`;

const DEFAULTS = {
  wasm: { models: Object.keys(SETS).join(), peers: PEERS.join(), threads: "1,2" },
  webnn: { models: WHOLE_ON_WEBNN.join(), peers: "litert", threads: "1" },
};

export async function readOptions() {
  const { values } = parseArgs({
    options: {
      models: { type: "string" },
      peers: { type: "string" },
      threads: { type: "string" },
      backend: { type: "string", default: "wasm" },
      rounds: { type: "string", default: "6" },
      tenfold: { type: "boolean", default: false },
      json: { type: "boolean", default: false },
      chart: { type: "string" },
    },
  });
  if (!Object.hasOwn(DEFAULTS, values.backend)) throw new Error(`There is no backend "${values.backend}".`);
  const { backend, json, chart } = values;
  const text = (flag) => values[flag] ?? DEFAULTS[backend][flag];
  const peers = text("peers").split(",");
  const unknown = peers.find((peer) => !PEERS.includes(peer));
  if (unknown !== undefined) throw new Error(`There is no peer "${unknown}".`);
  const threadCounts = counts("threads", text("threads"));
  const rounds = count("rounds", values.rounds);
  const twins = { withOnnx: peers.includes("ort"), withTenfold: values.tenfold };
  const models = [];
  for (const name of modelNames(text("models"), SETS)) models.push(await findModel(name, twins));
  return { backend, models, peers, threadCounts, rounds, json, chart };
}
