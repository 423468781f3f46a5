// Reads the benchmark's command line.

import { parseArgs } from "node:util";
import { WHOLE_ON_WEBNN } from "../corpus/models.js";
import { CONTENDERS } from "./contenders.js";
import { findModel, HEADLINE, NETWORKS } from "./models.js";

const PEERS = Object.keys(CONTENDERS).filter((name) => name !== "tensorlane");

export const USAGE = `Usage: npm run bench -- [--models a,b] [--peers ${PEERS}] [--threads 1,2] [--backend wasm|webnn] [--rounds N] [--json] [--chart FILE]`;

const DEFAULTS = {
  wasm: { models: [...HEADLINE, ...NETWORKS].join(), peers: PEERS.join(), threads: "1,2" },
  webnn: { models: WHOLE_ON_WEBNN.join(), peers: "litert", threads: "1" },
};

export function count(flag, text) {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${flag} takes a whole number above 0, not "${text}".`);
  return Number(text);
}

export async function readOptions() {
  const { values } = parseArgs({
    options: {
      models: { type: "string" },
      peers: { type: "string" },
      threads: { type: "string" },
      backend: { type: "string", default: "wasm" },
      rounds: { type: "string", default: "6" },
      json: { type: "boolean", default: false },
      chart: { type: "string" },
    },
  });
  if (!Object.hasOwn(DEFAULTS, values.backend)) throw new Error(`There is no backend "${values.backend}".`);
  const list = (flag) => (values[flag] ?? DEFAULTS[values.backend][flag]).split(",");
  const unknown = list("peers").find((peer) => !PEERS.includes(peer));
  if (unknown !== undefined) throw new Error(`There is no peer "${unknown}".`);
  const threadCounts = list("threads").map((text) => count("threads", text));
  const rounds = count("rounds", values.rounds);
  const models = [];
  for (const name of list("models")) models.push(await findModel(name));
  const { backend, json, chart } = values;
  return { backend, models, peers: list("peers"), threadCounts, rounds, json, chart };
}
