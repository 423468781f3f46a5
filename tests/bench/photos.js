// Classifies a 12-megapixel JPEG in Node, beside `sharp` with our `run`: the time as a ratio, and the peak of memory.
// `npm run bench:photos -- [--model NAME] [--rounds N] [photo...]`. Without photos, it makes its own.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { loadModel } from "tensorlane";
import { classify } from "tensorlane/vision";
import { npmPackages } from "../../scripts/lib/packages.js";
import { corpusModel } from "../support/corpus.js";
import { seeded } from "../support/random.js";
import { median } from "./statistics.js";
import { align } from "./table.js";
import { alternate } from "./turns.js";

const [WIDTH, HEIGHT] = [4032, 3024];
const RUNS_FOR_MEMORY = 10;

const { values: flags, positionals: photos } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: "string", default: "mobilenet_v2_inat_bird_quant" },
    rounds: { type: "string", default: "9" },
    // A child process measures the memory of one way.
    "memory-of": { type: "string" },
  },
});

const require = createRequire(join(await npmPackages("sharp", ["sharp@0.35.6"]), "any.js"));
const model = await loadModel(corpusModel(flags.model).path, { backend: "wasm" });
const [, height, width] = model.inputs[0].shape;

/** Each takes a file's bytes, and gives the best class. The model must take bytes. */
const WAYS = {
  tensorlane: async (file) => (await classify(model, file, { minScore: -Infinity }))[0].index,
  async sharp(file) {
    const image = require("sharp")(file).autoOrient().resize(width, height, { fit: "fill" });
    const [{ data }] = Object.values(await model.run(await image.removeAlpha().raw().toBuffer()));
    return data.indexOf(Math.max(...data));
  },
};

/** Enlarges a photo, and adds the noise of a sensor, so that a file is as large as a phone's. */
async function makePhotos(folder) {
  const sharp = require("sharp");
  const small = fileURLToPath(new URL("../../examples/cutout/astronaut.jpg", import.meta.url));
  const smooth = await sharp(small).resize(WIDTH, HEIGHT).raw().toBuffer();
  const { int } = seeded(1);
  const noisy = Uint8ClampedArray.from(smooth, (value) => value + int(-10, 10));
  const image = (pixels) => sharp(pixels, { raw: { width: WIDTH, height: HEIGHT, channels: 3 } });
  const files = {
    "baseline.jpg": image(noisy).jpeg({ quality: 90 }),
    "progressive.jpg": image(noisy).jpeg({ quality: 90, progressive: true }),
    "progressive-444.jpg": image(noisy).jpeg({ quality: 90, progressive: true, chromaSubsampling: "4:4:4" }),
    "sideways-in-p3.jpg": image(noisy).withMetadata({ orientation: 6 }).withIccProfile("p3").jpeg({ quality: 90 }),
    "without-noise.jpg": image(smooth).jpeg({ quality: 80 }),
  };
  for (const [name, file] of Object.entries(files)) await file.toFile(join(folder, name));
  return Object.keys(files).map((name) => join(folder, name));
}

/** The most megabytes that this process has had resident. `maxRSS` would start at its parent's. */
const peak = () => (1024 * parseInt(readFileSync("/proc/self/status", "utf8").split("VmHWM:")[1])) / 1e6;

async function printMemory(way, path) {
  await model.run(new Uint8Array(width * height * 3));
  const file = readFileSync(path);
  const idle = peak();
  for (let run = 0; run < RUNS_FOR_MEMORY; run++) await way(file);
  console.log((peak() - idle).toFixed(0));
}

async function measure(path) {
  const file = readFileSync(path);
  const classes = new Map();
  const turns = Object.values(WAYS).map((way) => async () => {
    const start = performance.now();
    classes.set(way, await way(file));
    return [performance.now() - start];
  });
  const [ours, theirs] = await alternate(turns, Number(flags.rounds));
  const memory = Object.keys(WAYS).map((way) => {
    const args = [fileURLToPath(import.meta.url), "--model", flags.model, "--memory-of", way, path];
    return execFileSync(process.execPath, args, { encoding: "utf8" }).trim();
  });
  return [
    basename(path),
    (statSync(path).size / 1e6).toFixed(1),
    ...[ours, theirs].map((times) => median(times).toFixed(0)),
    median(ours.map((time, round) => time / theirs[round])).toFixed(2),
    ...memory,
    [...classes.values()].join(" and "),
  ];
}

async function printTable() {
  const folder = mkdtempSync(join(tmpdir(), "tensorlane-"));
  try {
    const rows = [["Photo", "MB", "ms", "sharp's ms", "Ratio", "MB over idle", "sharp's MB", "Classes"]];
    for (const path of photos.length > 0 ? photos : await makePhotos(folder)) rows.push(await measure(path));
    console.log(align(rows).join("\n"));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

await (flags["memory-of"] ? printMemory(WAYS[flags["memory-of"]], photos[0]) : printTable());
await model.dispose();
