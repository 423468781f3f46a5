// Times MiniLM's embeddings beside onnxruntime-web's wasm provider, in one Chromium.

import { statSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { loadBert } from "tensorlane/bert";
import { main } from "../../scripts/lib/shell.js";
import { encoderFolder, MINI_LM, onnxMiniLm } from "../support/hub.js";
import { cosine } from "../support/torch-trials.js";
import { count, counts } from "./flags.js";
import { withRig } from "./rig.js";
import { median } from "./statistics.js";
import { alternate } from "./turns.js";

const TURN_MS = 300;
const RUNTIMES = ["tensorlane", "onnxruntime"];

const WORDS = "the small cat sat by a warm window and watched rain fall on our quiet street all day".split(" ");
const passage = (start) => Array.from({ length: 126 }, (_, index) => WORDS[(start + index) % WORDS.length]).join(" ");
const LOADS = [["The weather is lovely today."], Array.from({ length: 32 }, (_, index) => passage(index))];

async function tokenize(folder) {
  const bert = await loadBert(folder);
  const loads = [];
  for (const texts of LOADS) loads.push({ texts, ids: (await bert.encode(texts)).map(({ ids }) => [...ids]) });
  await bert.dispose();
  return loads;
}

async function openPage(browser, server, runtime, settings) {
  const page = await browser.open(server.url);
  await page.evaluate(
    async ([runtime, settings]) => {
      const embedders = await import("/tests/bench/page/embedders.js");
      const { timeCalls } = await import("/tests/bench/page/timing.js");
      Object.assign(globalThis, {
        timeCalls,
        memorySize: embedders.memorySize,
        embed: await embedders[runtime](settings),
      });
    },
    [runtime, settings],
  );
  return page;
}

async function measure(pages, cpu, load, rounds) {
  const vectors = [];
  for (const page of pages)
    vectors.push(await page.evaluate(async (load) => [...(await globalThis.embed(load))], load));
  if (!(cosine(...vectors) > 0.98)) throw new Error(`The runtimes disagree: their cosine is ${cosine(...vectors)}.`);
  const timeRuns = ([load, duration]) => globalThis.timeCalls(() => globalThis.embed(load), duration);
  const turns = pages.map((page) => () => cpu.idle().then(() => page.evaluate(timeRuns, [load, TURN_MS])));
  const [ours, theirs] = await alternate(turns, rounds);
  const memories = await Promise.all(pages.map((page) => page.evaluate(() => globalThis.memorySize())));
  return { times: [ours, theirs].map(median), speed: median(ours.map((ms, round) => theirs[round] / ms)), memories };
}

async function report({ browser, server, cpu }, folder, { threadCounts, rounds }) {
  const loads = await tokenize(folder);
  const megabytes = (bytes) => (bytes / 1e6).toFixed(0);
  const print = (...cells) => console.log(cells.map((cell) => String(cell).padStart(12)).join(""));
  console.log(
    `Chromium ${browser.version}. The weights are ${megabytes(statSync(join(folder, "model.safetensors")).size)} MB.`,
  );
  print("weights", "threads", "tokens", "ms", "its ms", "speed", "wasm MB", "its MB");
  for (const isInt8 of [false, true]) {
    for (const threads of threadCounts) {
      const pages = [];
      for (const runtime of RUNTIMES) pages.push(await openPage(browser, server, runtime, { threads, isInt8 }));
      for (const load of loads) {
        const { times, speed, memories } = await measure(pages, cpu, load, rounds);
        const size = `${load.ids.length} x ${load.ids[0].length}`;
        print(
          isInt8 ? "int8" : "float32",
          threads,
          size,
          ...times.map((ms) => ms.toFixed(1)),
          speed.toFixed(2),
          ...memories.map(megabytes),
        );
      }
      await Promise.all(pages.map((page) => page.close()));
    }
  }
}

await main(async () => {
  const { values } = parseArgs({
    options: { threads: { type: "string", default: "1,2" }, rounds: { type: "string", default: "5" } },
  });
  const options = { threadCounts: counts("threads", values.threads), rounds: count("rounds", values.rounds) };
  const folder = await encoderFolder(MINI_LM);
  const folders = { "/model/": folder, "/onnx/": await onnxMiniLm() };
  await withRig({ folders }, (rig) => report(rig, folder, options));
});
