// Measures both runtimes on one model, each in a page and a process of its own.

import { median } from "./statistics.js";

export const RUNTIMES = { tensorlane: "Tensorlane", litert: "LiteRT.js" };

const TURN_MS = 200;
/** V8 optimizes a wasm function in the background once it is hot, so the first turns are not counted. */
const WARM_UP_ROUNDS = 2;

const callTrial = (page, name, argument) =>
  page.evaluate(
    async ([name, argument]) => (await import("/tests/bench/page/trial.js"))[name](argument),
    [name, argument],
  );

/** Takes a runtime to a checked result. Gives its figures so far, or `{ failure }`. */
async function qualify({ server, cpu, backend }, page, runtime, model, threads) {
  // Some of LiteRT.js's exceptions hold only source locations; the reason is in its log.
  let logged;
  page.on("console", (message) => (logged ??= message.text().match(/^ERROR: (.*)/)?.[1]));

  await cpu.idle();
  const earlierRequests = server.requests.length;
  const { failure, ...first } = await callTrial(page, "firstResult", { runtime, backend, threads, model }).catch(
    (error) => {
      if (/crashed/.test(error.message)) return { failure: "the page crashed" };
      throw error;
    },
  );
  if (failure !== undefined) return { failure: `refuses it: ${logged ?? failure}` };
  const isRuntimeFile = (path) => path !== model.url && !/^\/(tests|corpus)\//.test(path);
  const files = [...new Set(server.requests.slice(earlierRequests).filter(isRuntimeFile))];

  if (first.threads !== threads) {
    throw new Error(`${RUNTIMES[runtime]} ran ${model.name} on ${first.threads} threads instead of ${threads}.`);
  }
  const { status, message } = await callTrial(page, "check");
  return status === "pass" ? { ...first, files } : { failure: `fails the corpus's check: ${message}` };
}

/** Gives the pages turns, and returns each one's `{ ms, busyCores }` for every round. */
async function alternate(cpu, pages, rounds) {
  const turns = new Map(pages.map((page) => [page, []]));
  for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
    // The order flips, so that a drift in the machine's speed favours neither.
    for (const page of round % 2 === 0 ? pages : pages.toReversed()) {
      await cpu.idle();
      const { result, busyCores } = await cpu.during(() => callTrial(page, "timeRuns", TURN_MS));
      if (round >= 0) turns.get(page).push({ ms: median(result), busyCores });
    }
  }
  return turns;
}

/**
 * @param rig `{ browser, server, cpu }`
 * @returns the figures of `tensorlane` and of `litert`, which may be `{ failure }`. A failure of ours throws.
 */
export async function compare(rig, model, threads, rounds) {
  const pages = {};
  const figures = {};
  try {
    for (const runtime in RUNTIMES) {
      pages[runtime] = await rig.browser.open(rig.server.url);
      figures[runtime] = await qualify(rig, pages[runtime], runtime, model, threads);
      if (figures.tensorlane.failure) throw new Error(`${model.name}: Tensorlane ${figures.tensorlane.failure}`);
    }
    const qualified = Object.keys(RUNTIMES).filter((runtime) => !figures[runtime].failure);
    const turns = await alternate(
      rig.cpu,
      qualified.map((runtime) => pages[runtime]),
      rounds,
    );
    for (const runtime of qualified) {
      const own = turns.get(pages[runtime]);
      const roundsMs = own.map((turn) => turn.ms);
      const busyCores = median(own.map((turn) => turn.busyCores));
      Object.assign(figures[runtime], { medianMs: median(roundsMs), roundsMs, busyCores });
    }
    return figures;
  } finally {
    await Promise.all(Object.values(pages).map((page) => page.close()));
  }
}
