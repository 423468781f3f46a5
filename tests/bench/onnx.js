// Times ONNX models beside onnxruntime-web, on wasm. Results go to stdout, and progress to stderr.

import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { main } from "../../scripts/lib/shell.js";
import { compare } from "./compare.js";
import { sizeDownloads } from "./downloads.js";
import { count, counts, modelNames } from "./flags.js";
import { findModel, SETS } from "./onnx-models.js";
import { withRig } from "./rig.js";
import { meanOf, withSpeeds } from "./summary.js";
import { percent, threadsTitle } from "./table.js";

function readOptions() {
  const options = {
    models: { type: "string", default: Object.keys(SETS).join() },
    threads: { type: "string", default: "1" },
    rounds: { type: "string", default: "4" },
  };
  const { values } = parseArgs({ options });
  return {
    names: modelNames(values.models, SETS),
    threadCounts: counts("threads", values.threads),
    rounds: count("rounds", values.rounds),
  };
}

const print = (name, ...cells) => console.log(name.padEnd(26) + cells.map((cell) => cell.padStart(11)).join(""));
const milliseconds = (ms) => (ms < 100 ? ms.toPrecision(3) : ms.toFixed(0));

function printRow(name, { tensorlane, ort }, peak) {
  if (ort.failure) return print(name, milliseconds(tensorlane.medianMs), `  onnxruntime-web ${ort.failure}`);
  const both = (key, format) => [tensorlane[key], ort[key]].map(format);
  print(
    name,
    ...both("medianMs", milliseconds),
    ort.speed.toFixed(2),
    percent(tensorlane.plainShare, 1),
    percent(tensorlane.denseRate / peak),
    ...both("firstResultMs", milliseconds),
    (tensorlane.firstResultMs / ort.firstResultMs).toFixed(2),
    ...both("memoryBytes", (bytes) => (bytes / 1e6).toFixed(0)),
  );
}

/** Prints a table of the entries, and gives their results. */
async function tabulate(rig, title, entries, threads, rounds) {
  if (entries.length === 0) return [];
  console.log(`\n${title}, ${threadsTitle(threads)}`);
  print("model", "ms", "its ms", "speed", "plain", "of peak", "first ms", "its first", "ratio", "wasm MB", "its MB");
  const results = [];
  for (const entry of entries) {
    // A model that we get wrong fails the benchmark, but the others are still timed.
    await main(async () => {
      const options = { peers: ["ort"], rounds, isProfiled: !entry.sizesByTurn };
      results.push({ name: entry.name, ...withSpeeds(await compare(rig, entry, threads, options)) });
      printRow(entry.name, results.at(-1), rig.peak * threads);
    });
  }
  const mean = meanOf(results, "ort");
  if (mean) {
    printRow(`geometric mean of ${mean.count}`, mean);
    console.log(`The lowest speed is ${mean.lowest.speed.toFixed(2)}, of ${mean.lowest.name}.`);
  }
  return results;
}

async function printDownloads(server, results) {
  const sizes = [];
  for (const runtime of ["tensorlane", "ort"]) {
    const paths = results.flatMap((result) => result[runtime].files ?? []);
    sizes.push(Math.round((await sizeDownloads(server, paths)).brotliBytes / 1000));
  }
  console.log(`Besides its model, a page downloads ${sizes[0]} KB of brotli, and ${sizes[1]} with onnxruntime-web.`);
}

async function report(rig, entries, { threadCounts, rounds }) {
  console.log(
    [
      `${cpus()[0].model}, with a peak of ${rig.peak.toFixed(1)} G multiply-adds/s a core; Chromium ${rig.browser.version}`,
      '"Its" figures are onnxruntime-web\'s. "Plain" is our share of time in reference kernels and plain loops.',
      '"Of peak" is the rate of our float32 products and convolutions, as a share of the peak of the threads.',
    ].join("\n"),
  );
  const repeated = entries.filter(({ sizesByTurn }) => !sizesByTurn);
  const fresh = entries.filter(({ sizesByTurn }) => sizesByTurn);
  for (const threads of threadCounts) {
    const results = await tabulate(rig, "Runs at one shape", repeated, threads, rounds);
    if (results.length > 0) await printDownloads(rig.server, results);
    await tabulate(rig, "Each run at a new shape", fresh, threads, rounds);
  }
}

await main(async () => {
  const options = readOptions();
  const entries = [];
  for (const name of options.names) entries.push(await findModel(name, options.rounds));
  const folders = Object.assign({}, ...entries.map(({ folders }) => folders));
  await withRig({ folders }, (rig) => report(rig, entries, options));
});
