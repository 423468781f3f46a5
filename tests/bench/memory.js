// Prints the figures of docs/performance.md on memory. Each is from a new process. Arguments choose among the sections.
import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { launchChromium } from "../support/browser.js";
import { encoderFolder } from "../support/hub.js";
import { inNewProcess } from "../support/memory/child.js";
import { denseModel } from "../support/memory/models.js";
import { offer, SOURCES } from "../support/memory/sources.js";
import { startServer } from "../support/server.js";

const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;
const verdicts = (outcomes) => outcomes.map((outcome) => outcome.split(":")[0]).join(", ");

/** Prints the peak of a load on the calling thread and in a worker, as a multiple of the file's size. */
async function reportLoad(title, size, measure) {
  const ratios = [];
  for (const worker of [false, true]) ratios.push(((await measure({ worker })).peak / size).toFixed(2));
  console.log(`${title}: ${ratios[0]} times the file's ${megabytes(size)}, and ${ratios[1]} with a worker`);
}

/** Gives the highest peak of resident bytes among a process's descendants. It needs Linux. */
function peakUnder(parent) {
  const rows = execFileSync("ps", ["-eo", "pid=,ppid=,comm="], { encoding: "utf8" }).trim().split("\n");
  const processes = rows.map((row) => row.trim().split(/\s+/)).filter(([, , name]) => name !== "ps");
  const family = new Set([String(parent)]);
  for (const member of family) for (const [pid, ppid] of processes) if (ppid === member) family.add(pid);
  const peakOf = (pid) => 1024 * (/^VmHWM:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0);
  return Math.max(...[...family].slice(1).map(peakOf));
}

/** Loads a URL in a new Chromium, whose largest process is then the page's. */
async function inChromium(url, options) {
  const [browser, server] = [await launchChromium(), await startServer()];
  try {
    const page = await browser.open(server.url);
    const load = async (args) => void (await (await import("tensorlane")).loadModel(...args));
    await page.evaluate(load, [url, { backend: "wasm", ...options }]);
    return { peak: peakUnder(process.pid) };
  } finally {
    await Promise.all([browser.close(), server.close()]);
  }
}

async function withLargeFile(use) {
  const offered = await offer(denseModel(256));
  await use(offered).finally(offered.close);
}

const SECTIONS = {
  async arena() {
    const copies = await inNewProcess("runCopies", 6, [2160, 3840]);
    console.log(`Six U-Nets, each run once at 4K: ${verdicts(copies.result)}; ${megabytes(copies.peak)}`);
    const sizes = [2000, 3000, 4000, 5000].map((height) => [height, 4000]);
    const growing = await inNewProcess("runSizes", sizes);
    console.log(`One at 8, 12, 16 and 20 megapixels: ${verdicts(growing.result)}; ${megabytes(growing.peak)}`);
  },
  file: () =>
    withLargeFile(async ({ size, sources }) => {
      for (const name of SOURCES)
        await reportLoad(`A float model from ${name}`, size, (options) =>
          inNewProcess("loadDense", ...sources[name], options),
        );
    }),
  chromium: () =>
    withLargeFile(async ({ size, sources }) => {
      for (const name of SOURCES.filter((each) => each.includes("URL")))
        await reportLoad(`In Chromium, from ${name}`, size, (options) => inChromium(sources[name][0], options));
    }),
  async bert() {
    const folder = await encoderFolder("dslim/bert-base-NER");
    const { size } = statSync(join(folder, "model.safetensors"));
    await reportLoad("BERT-base", size, (options) => inNewProcess("loadEncoder", folder, options));
  },
  async variable() {
    const { result, idle, peak } = await inNewProcess("writeRows", 64e6);
    const time = result.milliseconds.toFixed(3);
    console.log(
      `One row written into a variable of 64 MB: ${time} ms; ${megabytes(peak - idle)} above the idle process`,
    );
  },
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS)) await SECTIONS[name]();
