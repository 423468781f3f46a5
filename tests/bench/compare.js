// Measures several runtimes on one model, in turns.

import { CONTENDERS } from "./contenders.js";
import { median } from "./statistics.js";

const TURN_MS = 200;
/** V8 optimizes a wasm function in the background once it is hot, so the first turns are not counted. */
const WARM_UP_ROUNDS = 2;

/** Gives the trials turns, and adds their times to their figures. */
async function alternate(cpu, trials, rounds) {
  for (const { figures } of trials) figures.roundsMs = [];
  for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
    // The order flips, so that a drift in the machine's speed favours none.
    for (const { figures, timeRuns } of round % 2 === 0 ? trials : trials.toReversed()) {
      await cpu.idle();
      const times = await timeRuns(TURN_MS);
      if (round >= 0) figures.roundsMs.push(median(times));
    }
  }
  for (const { figures } of trials) figures.medianMs = median(figures.roundsMs);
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
    await alternate(
      rig.cpu,
      Object.values(trials).filter(({ figures }) => !figures.failure),
      rounds,
    );
    return Object.fromEntries(Object.entries(trials).map(([name, { figures }]) => [name, figures]));
  } finally {
    await Promise.all(Object.values(trials).map((trial) => trial.close()));
  }
}
