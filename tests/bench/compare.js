// Measures several runtimes on one model, in turns.

import { CONTENDERS } from "./contenders.js";
import { median } from "./statistics.js";
import { alternate } from "./turns.js";

const TURN_MS = 150;

/** Gives the trials turns, and adds their times to their figures. */
async function time(cpu, trials, threads, rounds) {
  const turns = trials.map(({ timeRuns }) => async (round) => {
    // Once the wasm is optimized, only a pool's spinning threads outlast a turn.
    if (round <= 0 || threads > 1) await cpu.idle();
    return timeRuns(TURN_MS);
  });
  for (const [index, roundsMs] of (await alternate(turns, rounds)).entries())
    Object.assign(trials[index].figures, { roundsMs, medianMs: median(roundsMs) });
}

/**
 * @param rig `{ browser, server, cpu, backend }`
 * @param {string[]} peers names of CONTENDERS
 * @param {boolean} isProfiled whether our figures get those of page/profile.js
 * @returns the figures of `tensorlane`, and of each peer that has a file of the model. A failure of ours throws.
 */
export async function compare(rig, model, threads, { peers, rounds, isProfiled = false }) {
  const trials = {};
  try {
    for (const name of ["tensorlane", ...peers]) {
      const trial = await CONTENDERS[name].open(rig, model, threads);
      if (!trial) continue;
      trials[name] = trial;
      if (trial.figures.failure && ["tensorlane", "node"].includes(name))
        throw new Error(`${model.name}: ${CONTENDERS[name].title} ${trial.figures.failure}`);
    }
    const timed = Object.values(trials).filter(({ figures }) => !figures.failure);
    await time(rig.cpu, timed, threads, rounds);
    if (isProfiled) {
      if (threads > 1) await rig.cpu.idle();
      Object.assign(trials.tensorlane.figures, await trials.tensorlane.profile());
    }
    return Object.fromEntries(Object.entries(trials).map(([name, { figures }]) => [name, figures]));
  } finally {
    await Promise.all(Object.values(trials).map((trial) => trial.close()));
  }
}
