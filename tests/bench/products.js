// Times float32 matrix products in Chromium on one thread: ours, XNNPACK's in LiteRT.js, and those that jax-js writes.

import { cpus } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { root } from "../../scripts/lib/paths.js";
import { main } from "../../scripts/lib/shell.js";
import { count } from "./flags.js";
import { withRig } from "./rig.js";
import { median } from "./statistics.js";
import { align, percent } from "./table.js";
import { alternate } from "./turns.js";

/** Rows, depth and columns. */
const SIZES = [
  [128, 384, 1536],
  [197, 192, 200],
  [512, 512, 512],
  [1024, 1024, 1024],
];
const TITLES = { tensorlane: "Tensorlane", litert: "LiteRT.js", jax: "jax-js, x w", jaxDepthLast: "jax-js, x wT" };
const TURN_MS = 150;
/** The share of the largest element by which two results may differ. */
const TOLERANCE = 1e-5;
const JAX = "/node_modules/@jax-js/";

/** Gives the page a `timeRuns`, and returns elements from all over the result. */
async function equip([runtime, sizes]) {
  const { MULTIPLIERS } = await import("/tests/bench/page/multipliers.js");
  const { timeCalls } = await import("/tests/bench/page/timing.js");
  globalThis.prepare ??= await MULTIPLIERS[runtime]();
  const multiply = await globalThis.prepare(sizes);
  globalThis.timeRuns = (duration) => timeCalls(multiply, duration);
  return [...(await multiply()).filter((_, index) => index % 101 === 0)];
}

function agree(actual, expected) {
  const allowed = TOLERANCE * Math.max(...expected.map(Math.abs));
  return actual.length === expected.length && actual.every((value, i) => Math.abs(value - expected[i]) <= allowed);
}

/** Gives each runtime's billions of multiply-adds a second. */
async function measure(cpu, pages, sizes, rounds) {
  let expected;
  for (const [runtime, page] of pages) {
    const result = await page.evaluate(equip, [runtime, sizes]);
    if (!agree(result, (expected ??= result))) throw new Error(`${TITLES[runtime]} disagrees with us at ${sizes}.`);
    if (page.workers().length > 0) throw new Error(`${TITLES[runtime]} started workers.`);
  }
  const turnOf = (page) => () => cpu.idle().then(() => page.evaluate((ms) => globalThis.timeRuns(ms), TURN_MS));
  const times = await alternate([...pages.values()].map(turnOf), rounds);
  return times.map((roundsMs) => sizes.reduce((a, b) => a * b) / median(roundsMs) / 1e6);
}

await main(async () => {
  const { values } = parseArgs({ options: { rounds: { type: "string", default: "3" } } });
  const rounds = count("rounds", values.rounds);
  await withRig({ folders: { [JAX]: join(root, JAX) } }, async ({ browser, server, cpu, peak }) => {
    const pages = new Map();
    for (const runtime of Object.keys(TITLES)) pages.set(runtime, await browser.open(server.url));
    const rows = [["rows x depth x columns", ...Object.values(TITLES)]];
    for (const sizes of SIZES) {
      const rates = await measure(cpu, pages, sizes, rounds);
      rows.push([sizes.join(" x "), ...rates.map((rate) => `${rate.toFixed(1)} (${percent(rate / peak)})`)]);
    }
    console.log(`${cpus()[0].model}, Chromium ${browser.version}, one thread`);
    console.log(`G multiply-adds/s, copies included, and their share of the peak of ${peak.toFixed(1)}`);
    console.log(align(rows).join("\n"));
  });
});
