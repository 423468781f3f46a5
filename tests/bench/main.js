// Times Tensorlane beside LiteRT.js in one Chromium. Results go to stdout, and progress to stderr.

import { readFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { launchChromium, launchWebnnChromium } from "../support/browser.js";
import { startServer } from "../support/server.js";
import { compare, RUNTIMES } from "./compare.js";
import { watchCpu } from "./cpu.js";
import { sizeDownloads } from "./downloads.js";
import { readOptions, USAGE } from "./options.js";
import { measureOverheads } from "./overheads.js";
import { formatReport } from "./report.js";
import { meanOf, withSpeed } from "./summary.js";

async function measureAt(rig, threads, options) {
  const models = [];
  for (const model of options.models) {
    console.error(`Timing ${model.name}, threads: ${threads}`);
    models.push(withSpeed({ name: model.name, ...(await compare(rig, model, threads, options.rounds)) }));
  }
  const downloads = {};
  for (const runtime in RUNTIMES) {
    const paths = models.flatMap((result) => result[runtime].files ?? []);
    if (paths.length > 0) downloads[runtime] = await sizeDownloads(rig.server, paths);
  }
  return { threads, models, mean: meanOf(models), downloads };
}

async function measure(browser, server, options) {
  // A browser's first page pays for starting the rest of it, so this one is measured by no runtime.
  const firstPage = await browser.open(server.url);
  const rig = { browser, server, backend: options.backend, cpu: await watchCpu(firstPage) };
  await firstPage.close();

  const results = [];
  for (const threads of options.threadCounts) results.push(await measureAt(rig, threads, options));
  const litertPackage = new URL("../../node_modules/@litertjs/core/package.json", import.meta.url);
  return {
    cpu: cpus()[0].model,
    cores: availableParallelism(),
    browser: browser.version,
    litert: JSON.parse(readFileSync(litertPackage, "utf8")).version,
    backend: options.backend,
    rounds: options.rounds,
    overheads: options.backend === "wasm" ? await measureOverheads(rig) : undefined,
    results,
  };
}

let options;
try {
  options = readOptions();
} catch (error) {
  console.error(`${error.message}\n${USAGE}`);
  process.exit(2);
}

const browser = await (options.backend === "webnn" ? launchWebnnChromium() : launchChromium());
const server = await startServer();
try {
  const report = await measure(browser, server, options);
  console.log(options.json ? JSON.stringify(report, null, 2) : formatReport(report));
} finally {
  await Promise.all([browser.close(), server.close()]);
}
