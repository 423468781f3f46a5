// Times Tensorlane beside its peers. Results go to stdout, and progress to stderr.

import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { launchChromium, launchWebnnChromium } from "../support/browser.js";
import { startServer } from "../support/server.js";
import { drawChart } from "./chart.js";
import { compare } from "./compare.js";
import { watchCpu } from "./cpu.js";
import { sizeDownloads } from "./downloads.js";
import { NETWORKS } from "./models.js";
import { readOptions, USAGE } from "./options.js";
import { measureOverheads } from "./overheads.js";
import { formatReport } from "./report.js";
import { meanOf, withSpeeds } from "./summary.js";

async function measureAt(rig, threads, options) {
  const models = [];
  for (const model of options.models) {
    console.error(`Timing ${model.name}, threads: ${threads}`);
    const result = { name: model.name, ...withSpeeds(await compare(rig, model, threads, options)) };
    if (model.tenfold)
      result.tenfold = (await compare(rig, model.tenfold, threads, { peers: [], rounds: 1 })).tensorlane;
    models.push(result);
  }
  const downloads = {};
  for (const runtime of ["tensorlane", ...options.peers]) {
    const paths = models.flatMap((result) => result[runtime]?.files ?? []);
    if (paths.length > 0) downloads[runtime] = await sizeDownloads(rig.server, paths);
  }
  const ofCorpus = models.filter(({ name }) => !NETWORKS.includes(name));
  const means = Object.fromEntries(options.peers.map((peer) => [peer, meanOf(ofCorpus, peer)]));
  return { threads, models, means, downloads };
}

async function measure(browser, server, options) {
  // A browser's first page pays for starting the rest of it, so this one is measured by no runtime.
  const firstPage = await browser.open(server.url);
  const rig = { browser, server, backend: options.backend, cpu: await watchCpu(firstPage) };
  await rig.cpu.idle();
  const peak = await firstPage.evaluate(async () => (await import("/tests/bench/page/peak.js")).peakProducts());
  await firstPage.close();

  const results = [];
  for (const threads of options.threadCounts) results.push(await measureAt(rig, threads, options));
  const { devDependencies } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  return {
    cpu: cpus()[0].model,
    cores: availableParallelism(),
    peak,
    versions: {
      Chromium: browser.version,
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

const browser = await (options.backend === "webnn" ? launchWebnnChromium() : launchChromium());
const server = await startServer({
  folders: Object.fromEntries(options.models.map(({ base, folder }) => [base, folder])),
});
try {
  const report = await measure(browser, server, options);
  console.log(options.json ? JSON.stringify(report, null, 2) : formatReport(report));
  if (options.chart) writeFileSync(options.chart, drawChart(report));
} finally {
  await Promise.all([browser.close(), server.close()]);
}
