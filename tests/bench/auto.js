// Times "auto" beside "wasm" in a Chromium whose WebNN works: `npm run bench:auto -- [model...]`.
import { launchWebnnChromium } from "../support/browser.js";
import { corpusModel } from "../support/corpus.js";
import { startServer } from "../support/server.js";
import { HEADLINE } from "./sets.js";
import { geometricMean, median } from "./statistics.js";
import { alternate } from "./turns.js";

const ROUNDS = 6;
const TURN_MS = 200;

/** Gives the page a `timeRuns(backend, duration)` and a `placement()`. The trial falls into the turns that warm up. */
async function equip(entry) {
  const { loadModel } = await import("tensorlane");
  const { readCorpusFile, readTensors } = await import("/tests/support/corpus-page.js");
  const { timeCalls } = await import("/tests/bench/page/timing.js");
  const [{ signature, steps }] = entry.cases;
  const inputs = await readTensors(steps[0].inputs, readCorpusFile);
  const models = { auto: await loadModel(entry.url), wasm: await loadModel(entry.url, { backend: "wasm" }) };
  globalThis.timeRuns = (backend, duration) =>
    timeCalls(() => models[backend].run(inputs, { signature: signature ?? undefined }), duration);
  globalThis.placement = () => models.auto.placement;
}

const names = process.argv.length > 2 ? process.argv.slice(2) : [...HEADLINE, "person_detect", "wake_word_vad"];
const [browser, server] = await Promise.all([launchWebnnChromium(), startServer()]);
try {
  const speeds = [];
  for (const name of names) {
    const page = await browser.open(server.url);
    await page.evaluate(equip, corpusModel(name));
    const turnOf = (backend) => () => page.evaluate((args) => globalThis.timeRuns(...args), [backend, TURN_MS]);
    const [auto, wasm] = await alternate([turnOf("auto"), turnOf("wasm")], ROUNDS);
    speeds.push(median(wasm.map((time, round) => time / auto[round])));
    const { backend, reasons } = await page.evaluate(() => globalThis.placement());
    console.log(
      `${name.padEnd(30)} ${speeds.at(-1).toFixed(2)}  ${backend}  ${reasons[0]?.message.split("\n")[0] ?? ""}`,
    );
    await page.close();
  }
  console.log(`The speed of "auto" beside "wasm", as a geometric mean: ${geometricMean(speeds).toFixed(2)}`);
} finally {
  await Promise.all([browser.close(), server.close()]);
}
