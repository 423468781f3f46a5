// Times real ONNX models beside onnxruntime-web, on wasm with one thread. Results go to stdout, and progress to stderr.

import { cpus } from "node:os";
import { basename, dirname } from "node:path";
import { parseArgs } from "node:util";
import { main } from "../../scripts/lib/shell.js";
import { MODELS, prepare, REAL_MODELS } from "../onnx/models/catalog.js";
import { launchChromium } from "../support/browser.js";
import { startServer } from "../support/server.js";
import { compare } from "./compare.js";
import { watchCpu } from "./cpu.js";
import { sizeDownloads } from "./downloads.js";
import { count } from "./options.js";
import { meanOf, withSpeeds } from "./summary.js";

function readOptions() {
  const options = {
    models: { type: "string", default: REAL_MODELS.map(({ name }) => name).join() },
    rounds: { type: "string", default: "4" },
  };
  const { values } = parseArgs({ options });
  const models = values.models.split(",").map((name) => {
    const model = MODELS.find((each) => each.name === name);
    if (!model) throw new Error(`There is no model "${name}". These are the real ones: ${options.models.default}`);
    return model;
  });
  return { models, rounds: count("rounds", values.rounds) };
}

/** Adds the model's folders to those that are served, and gives its entry for `compare`. */
async function serve(model, folders) {
  const { path, answers } = await prepare(model);
  const [base, answersBase] = [`/networks/${model.name}/`, `/networks/answers-${model.name}/`];
  Object.assign(folders, { [base]: dirname(path), [answersBase]: dirname(answers) });
  const onnx = basename(path);
  return {
    name: model.name,
    trial: "onnx-trial",
    base,
    onnx,
    url: base + onnx,
    answers: answersBase + basename(answers),
  };
}

const print = (name, ...cells) => console.log(name.padEnd(22) + cells.map((cell) => cell.padStart(12)).join(""));
const milliseconds = (ms) => (ms < 100 ? ms.toPrecision(3) : ms.toFixed(0));

function printRow(name, { tensorlane, ort }) {
  if (ort.failure) return print(name, milliseconds(tensorlane.medianMs), `  onnxruntime-web ${ort.failure}`);
  const both = (key, format) => [tensorlane[key], ort[key]].map(format);
  print(
    name,
    ...both("medianMs", milliseconds),
    ort.speed.toFixed(2),
    ...both("firstResultMs", milliseconds),
    (tensorlane.firstResultMs / ort.firstResultMs).toFixed(2),
    ...both("memoryBytes", (bytes) => (bytes / 1e6).toFixed(0)),
  );
}

async function report(browser, server, entries, rounds) {
  // A browser's first page pays for starting the rest of it, so this one is measured by no runtime.
  const rig = { browser, server, backend: "wasm", cpu: await watchCpu(await browser.open(server.url)) };
  console.log(`${cpus()[0].model}, Chromium ${browser.version}, one thread. "Its" figures are onnxruntime-web's.`);
  print("model", "ms", "its ms", "speed", "first ms", "its first", "ratio", "wasm MB", "its MB");
  const results = [];
  for (const entry of entries) {
    // A model that we get wrong fails the benchmark, but the others are still timed.
    await main(async () => {
      results.push(withSpeeds(await compare(rig, entry, 1, { peers: ["ort"], rounds })));
      printRow(entry.name, results.at(-1));
    });
  }
  const mean = meanOf(results, "ort");
  if (!mean) return;
  printRow(`geometric mean of ${mean.count}`, mean);
  const sizes = [];
  for (const runtime of ["tensorlane", "ort"]) {
    const paths = results.flatMap((result) => result[runtime].files ?? []);
    sizes.push(Math.round((await sizeDownloads(server, paths)).brotliBytes / 1000));
  }
  console.log(`Besides its model, a page downloads ${sizes[0]} KB of brotli, and ${sizes[1]} with onnxruntime-web.`);
}

await main(async () => {
  const { models, rounds } = readOptions();
  const [entries, folders] = [[], {}];
  for (const model of models) entries.push(await serve(model, folders));
  const [browser, server] = [await launchChromium(), await startServer({ folders })];
  try {
    await report(browser, server, entries, rounds);
  } finally {
    await Promise.all([browser.close(), server.close()]);
  }
});
