// Times the way from a 720p frame to an answer beside MediaPipe Tasks' CPU path, in one Chromium, and watches memory over
// many frames.

import { join } from "node:path";
import { parseArgs } from "node:util";
import { main } from "../../scripts/lib/shell.js";
import { makeBundles } from "../support/bundles.js";
import { corpusFolder } from "../support/corpus.js";
import { findPhotos } from "../support/photos.js";
import { findMediapipeModels, openTasksPage } from "../support/tasks.js";
import { count } from "./flags.js";
import { watchResident } from "./resident.js";
import { median } from "./statistics.js";
import { align, percent } from "./table.js";
import { alternate } from "./turns.js";

const TURN_MS = 400;
const SOURCES = ["VideoFrame", "ImageData", "ImageBitmap"];
/** A frame this small costs MediaPipe almost nothing to upload, so its time is about that of its models. */
const SMALL = 144;

async function listRows() {
  const [bundles, photos, models] = await Promise.all([makeBundles(), findPhotos(), findMediapipeModels()]);
  const objects = join(corpusFolder, "models/ssd_mobilenet_v1_coco_quant.tflite");
  const subjects = { face: photos.portrait, hand: photos.bentFinger, pose: photos.body };
  return {
    "detect-faces": {
      task: "detect",
      peer: "FaceDetector",
      model: models.face_detection_short_range,
      photo: photos.portrait,
    },
    "detect-objects": { task: "detect", peer: "ObjectDetector", model: objects, photo: photos.portrait },
    segment: { task: "segment", model: models.selfie_segmentation, photo: photos.portrait },
    ...Object.fromEntries(
      Object.entries(subjects).flatMap(([kind, photo]) =>
        [true, false].map((tracks) => [
          `${tracks ? "track" : "find"}-${kind}`,
          { task: "landmarks", kind, tracks, model: bundles[kind], photo },
        ]),
      ),
    ),
  };
}

/** Opens a page of its own for a task, and gives a function that calls the page's half of the benchmark. */
async function contender(rig, row, options) {
  const page = await rig.page.context().browser().newPage();
  await page.goto(rig.page.url());
  const call = (name, ...args) =>
    page.evaluate(async ([name, args]) => (await import("/tests/bench/page/tasks.js"))[name](...args), [name, args]);
  const resident = await watchResident(page, () => call("start", row, options));
  await call("film", row.photo, "VideoFrame", 720);
  return { page, call, resident, turn: () => call("timeFrames", TURN_MS) };
}

async function timeOn({ call, turn }, photo, source, height = 720) {
  await call("film", photo, source, height);
  await turn();
  return median(await turn());
}

/** The share of a frame's time for which the page's thread runs, with the cost of its messages. */
async function shareOfPage({ page, call }, milliseconds) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  const busy = async () =>
    (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ThreadTime").value;
  const frames = Math.ceil(2000 / milliseconds);
  await call("play", frames);
  const before = await busy();
  const each = await call("play", frames);
  return (1000 * ((await busy()) - before)) / (frames * each);
}

async function compare(rig, row, rounds) {
  const options = [undefined, { threads: 1 }, { threads: 2 }, { threads: 1, worker: true }];
  const all = [];
  for (const each of options) all.push(await contender(rig, row, each));
  const [peer, , , inWorker] = all;
  // MediaPipe gets the kind of frame with which it is fastest.
  const bySource = [];
  for (const source of SOURCES) bySource.push(await timeOn(peer, row.photo, source));
  const source = SOURCES[bySource.indexOf(Math.min(...bySource))];
  const small = await timeOn(peer, row.photo, source, SMALL).catch(() => NaN);
  await peer.call("film", row.photo, source, 720);

  const [theirs, ...ours] = await alternate(
    all.map(({ turn }) => turn),
    rounds,
  );
  const share = await shareOfPage(inWorker, median(ours[2]));
  await Promise.all(all.map(({ page }) => page.close()));
  const speeds = ours.map((times) => median(times.map((ms, round) => theirs[round] / ms)));
  const times = [...ours.map(median), median(theirs), small];
  return [...times.map((ms) => ms.toFixed(2)), source, ...speeds.map((speed) => speed.toFixed(2)), percent(share, 1)];
}

async function comparePreparing(rig, row) {
  const cells = [];
  const preparer = await contender(rig, { ...row, task: "prepare" }, { threads: 1 });
  for (const source of SOURCES)
    cells.push(`${(await timeOn(preparer, row.photo, source)).toFixed(2)} ms from a ${source}`);
  await preparer.page.close();
  const runs = [];
  for (const threads of [1, 2]) {
    const runner = await contender(rig, { ...row, task: "run" }, { threads });
    runs.push((await timeOn(runner, row.photo, "VideoFrame")).toFixed(2));
    await runner.page.close();
  }
  console.log(
    `Preparing the selfie model's input takes ${cells.join(", ")}. Its run takes ${runs.join(" and ")} ms on 1 and 2 threads.`,
  );
}

async function watchMemory(rig, name, row, frames) {
  for (const worker of [false, true]) {
    const { page, call, resident } = await contender(rig, row, { worker });
    const sizes = [];
    for (let part = 0; part < 5; part++) {
      await call("play", Math.ceil(frames / 5));
      sizes.push(((await resident()).now / 1e6).toFixed(0));
    }
    await page.close();
    console.log(
      `${name}, worker: ${worker}. After each fifth of ${frames} frames, the process has ${sizes.join(", ")} MB.`,
    );
  }
}

await main(async () => {
  const { values } = parseArgs({
    options: { rows: { type: "string" }, rounds: { type: "string", default: "5" }, frames: { type: "string" } },
  });
  const rows = await listRows();
  const names = values.rows?.split(",") ?? Object.keys(rows);
  const unknown = names.find((name) => !Object.hasOwn(rows, name));
  if (unknown) throw new Error(`There is no row "${unknown}". The rows are ${Object.keys(rows).join(", ")}.`);

  const rig = await openTasksPage();
  const served = (row) => ({ ...row, model: rig.serve(row.model), photo: rig.serve(row.photo) });
  try {
    if (values.frames) {
      for (const name of names) await watchMemory(rig, name, served(rows[name]), count("frames", values.frames));
      return;
    }
    const table = [
      [
        "ms",
        "1 thread",
        "2 threads",
        "worker",
        "MediaPipe",
        `at ${SMALL}p`,
        "from",
        "speed: 1",
        "2",
        "worker",
        "page's share",
      ],
    ];
    for (const name of names)
      table.push([name, ...(await compare(rig, served(rows[name]), count("rounds", values.rounds)))]);
    console.log(align(table).join("\n"));
    await comparePreparing(rig, served(rows.segment));
  } finally {
    await rig.close();
  }
});
