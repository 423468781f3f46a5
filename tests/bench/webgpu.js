// Times WebGPU beside LiteRT.js's and onnxruntime-web's on one adapter, and counts what each asks of it.

import { parseArgs } from "node:util";
import { main } from "../../scripts/lib/shell.js";
import { compare } from "./compare.js";
import { CONTENDERS } from "./contenders.js";
import { sizeDownloads } from "./downloads.js";
import { count, modelNames } from "./flags.js";
import { findModel as findTflite } from "./models.js";
import { findModel as findOnnx, NAMES as ONNX_NAMES } from "./onnx-models.js";
import { withRig } from "./rig.js";
import { HEADLINE } from "./sets.js";
import { meanOf, withSpeeds } from "./summary.js";
import { align } from "./table.js";

const SETS = {
  tflite: HEADLINE,
  onnx: ["ocr_detector", "ocr_recognizer", "ocr_direction", "minilm", "minilm_int8", "resnet", "vit", "yolo"],
};

const kilobytes = (bytes) => (bytes / 1000).toFixed(0);

function rowOf(name, peer, { tensorlane, [peer]: theirs }) {
  const both = (format) => `${format(tensorlane)} / ${theirs.failure ? "-" : format(theirs)}`;
  return [
    name,
    both(({ medianMs }) => medianMs.toFixed(1)),
    theirs.speed?.toFixed(2) ?? "-",
    both(({ eachRun }) => eachRun.dispatches),
    both(({ eachRun }) => eachRun.submissions),
    both(({ eachRun }) => kilobytes(eachRun.bytesUp + eachRun.bytesDown)),
    both(({ firstRun }) => kilobytes(firstRun.bytesUp)),
    both(({ firstRun }) => firstRun.pipelines),
    both(({ firstResultMs }) => firstResultMs.toFixed(0)),
  ];
}

async function tabulate(rig, peer, entries, rounds) {
  const results = [];
  for (const entry of entries) {
    // A model that we get wrong fails the benchmark, but the others are still timed.
    await main(async () => {
      results.push({ name: entry.name, ...withSpeeds(await compare(rig, entry, 1, { peers: [peer], rounds })) });
      console.error(rowOf(entry.name, peer, results.at(-1)).join("   "));
    });
  }
  if (results.length === 0) return;
  const { title } = CONTENDERS[peer];
  const heads = [
    "model",
    "ms",
    "speed",
    "dispatches",
    "submissions",
    "KB moved",
    "KB at load",
    "pipelines",
    "first ms",
  ];
  console.log(`\nTensorlane / ${title}`);
  console.log(align([heads, ...results.map((result) => rowOf(result.name, peer, result))]).join("\n"));
  for (const { name, [peer]: theirs } of results)
    if (theirs.failure) console.log(`${name}: ${title} ${theirs.failure}`);
  const mean = meanOf(results, peer);
  if (mean) console.log(`The geometric mean of ${mean.count} speeds is ${mean[peer].speed.toFixed(2)}.`);
  for (const runtime of ["tensorlane", peer]) {
    const { brotliBytes } = await sizeDownloads(
      rig.server,
      results.flatMap((result) => result[runtime].files ?? []),
    );
    console.log(`${CONTENDERS[runtime].title} downloads ${kilobytes(brotliBytes)} KB of brotli.`);
  }
}

async function describeAdapter({ browser, server }) {
  const page = await browser.open(server.url);
  const { webgpu } = await page.evaluate(async () => (await import("tensorlane")).probeCapabilities());
  await page.close();
  if (!webgpu.available) throw new Error(webgpu.reason);
  console.log(`Chromium ${browser.version}, on ${webgpu.vendor} ${webgpu.architecture}`);
  if (webgpu.software) console.log("This adapter is software, so its times say nothing of a GPU's.");
  console.log(
    '"KB moved" counts what one run writes and reads back. "KB at load" is all that is written up to a first result.',
  );
}

await main(async () => {
  const options = {
    models: { type: "string", default: Object.keys(SETS).join() },
    rounds: { type: "string", default: "3" },
  };
  const { values } = parseArgs({ options });
  const rounds = count("rounds", values.rounds);
  const entries = { litert: [], ort: [] };
  for (const name of modelNames(values.models, SETS)) {
    if (ONNX_NAMES.includes(name)) entries.ort.push(await findOnnx(name));
    else entries.litert.push(await findTflite(name));
  }
  const folders = Object.assign(
    {},
    ...Object.values(entries)
      .flat()
      .map(({ folders }) => folders),
  );
  await withRig({ backend: "webgpu", folders }, async (rig) => {
    await describeAdapter(rig);
    for (const [peer, list] of Object.entries(entries)) await tabulate(rig, peer, list, rounds);
  });
});
