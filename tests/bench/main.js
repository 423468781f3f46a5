// Times Tensorlane beside its peers. Results go to stdout, and progress to stderr.

import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { main } from "../../scripts/lib/shell.js";
import { drawChart } from "./chart.js";
import { compare } from "./compare.js";
import { sizeDownloads } from "./downloads.js";
import { readOptions, USAGE } from "./options.js";
import { measureOverheads } from "./overheads.js";
import { formatReport } from "./report.js";
import { withRig } from "./rig.js";
import { inNode, meansOfSets, withSpeeds } from "./summary.js";
import { threadsTitle } from "./table.js";

async function measureModel(rig, model, threads, { peers, rounds }) {
  const figures = await compare(rig, model, threads, { peers, rounds, isProfiled: rig.backend === "wasm" });
  const result = { name: model.name, ...withSpeeds(figures) };
  if (model.tenfold) result.tenfold = (await compare(rig, model.tenfold, threads, { peers: [], rounds: 1 })).tensorlane;
  const speeds = peers.filter((peer) => result[peer]?.speed).map((peer) => `${peer} ${result[peer].speed.toFixed(2)}`);
  const time = `${result.tensorlane.medianMs.toPrecision(3)} ms`;
  console.error(`${model.name}, ${threadsTitle(threads)}: ${[time, ...speeds].join(", ")}`);
  return result;
}

async function measureAt(rig, threads, options) {
  const models = [];
  // A model that we get wrong fails the benchmark, but the others are still timed.
  for (const model of options.models)
    await main(async () => void models.push(await measureModel(rig, model, threads, options)));
  const downloads = {};
  for (const runtime of ["tensorlane", ...options.peers]) {
    const paths = models.flatMap((result) => result[runtime]?.files ?? []);
    if (paths.length > 0) downloads[runtime] = await sizeDownloads(rig.server, paths);
  }
  const means = Object.fromEntries(options.peers.map((peer) => [peer, meansOfSets(models, peer)]));
  const modelsInNode = inNode(models);
  const node = { models: modelsInNode, means: meansOfSets(modelsInNode, "native") };
  return { threads, models, means, nodeBesideNative: node, downloads };
}

async function measure(rig, options) {
  const results = [];
  for (const threads of options.threadCounts) results.push(await measureAt(rig, threads, options));
  const { devDependencies } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  return {
    cpu: cpus()[0].model,
    cores: availableParallelism(),
    peak: rig.peak,
    versions: {
      Chromium: rig.browser.version,
      Node: process.versions.node,
      "LiteRT.js": devDependencies["@litertjs/core"],
      "onnxruntime-web": devDependencies["onnxruntime-web"],
    },
    backend: options.backend,
    peers: options.peers,
    rounds: options.rounds,
    overheads: options.backend === "wasm" ? await measureOverheads(rig) : undefined,
    results,
  };
}

const options = await readOptions().catch((error) => {
  console.error(`${error.message}\n${USAGE}`);
  process.exit(2);
});

const folders = Object.assign({}, ...options.models.map(({ folders }) => folders));
const report = await withRig({ backend: options.backend, folders }, (rig) => measure(rig, options));
console.log(options.json ? JSON.stringify(report, null, 2) : formatReport(report));
if (options.chart) writeFileSync(options.chart, drawChart(report));
