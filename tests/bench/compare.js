// Measures several runtimes on one model, in turns.

import { CONTENDERS } from "./contenders.js";
import { median } from "./statistics.js";
import { alternate } from "./turns.js";

const TURN_MS = 200;

/** Gives the trials turns, and adds their times to their figures. */
async function time(cpu, trials, rounds) {
  const turns = trials.map(
    ({ timeRuns }) =>
      () =>
        cpu.idle().then(() => timeRuns(TURN_MS)),
  );
  for (const [index, roundsMs] of (await alternate(turns, rounds)).entries())
    Object.assign(trials[index].figures, { roundsMs, medianMs: median(roundsMs) });
}

/**
 * @param rig `{ browser, server, cpu, backend }`
 * @param {string[]} peers names of CONTENDERS
 * @returns the figures of `tensorlane`, and of each peer that has a file of the model. A failure of ours throws.
 */
export async function compare(rig, model, threads, { peers, rounds }) {
  const trials = {};
  try {
    for (const name of ["tensorlane", ...peers]) {
      const trial = await CONTENDERS[name].open(rig, model, threads);
      if (!trial) continue;
      trials[name] = trial;
      if (trial.figures.failure && ["tensorlane", "node"].includes(name))
        throw new Error(`${model.name}: ${CONTENDERS[name].title} ${trial.figures.failure}`);
    }
    await time(
      rig.cpu,
      Object.values(trials).filter(({ figures }) => !figures.failure),
      rounds,
    );
    return Object.fromEntries(Object.entries(trials).map(([name, { figures }]) => [name, figures]));
  } finally {
    await Promise.all(Object.values(trials).map((trial) => trial.close()));
  }
}
