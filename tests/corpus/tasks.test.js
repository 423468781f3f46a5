// Real detectors and segmenters on real photos, beside MediaPipe Tasks in Chromium, and then in Node.
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { readFileSync } from "node:fs";
import { detect, segment } from "tensorlane/vision";
import { corpusModel } from "../support/corpus.js";
import { withModel } from "../support/expectations.js";
import { findPhotos } from "../support/photos.js";
import { detectorMetadata, faceDetectorMetadata, plantedTflite, segmenterMetadata } from "../support/planted.js";
import { seeded } from "../support/random.js";
import { anchorsIn, withRawOutputs } from "../support/raw-ssd.js";
import { findMediapipeModels, openTasksPage } from "../support/tasks.js";

const [MODELS, PHOTOS] = [await findMediapipeModels(), await findPhotos()];
const PEOPLE = ["portrait", "astronaut", "waistUp", "body", "threeSeated", "fourStanding", "fiveOnStairs"];
const THINGS = ["portrait", "cat", "cup", "motorcycle", "threeSeated"];
const EVERY_PHOTO = Object.keys(PHOTOS);
/** A score above this is clear of the threshold. */
const CLEAR = 0.55;
const NORMALIZED = { mean: [127.5], std: [127.5] };
const ONE_THREAD = { backend: "wasm", threads: 1 };

const SSD = readFileSync(corpusModel("ssd_mobilenet_v1_coco_quant").path);
const COCO = ["background", ...(await withModel(SSD, ONE_THREAD, (model) => model.outputs[1].labels))];

/** The same SSD as MediaPipe's Model Maker would write it. */
const RAW_SSD = withRawOutputs(SSD, {
  input: NORMALIZED,
  outputs: [
    { name: "location", box: { index: [1, 0, 3, 2], type: 1 } },
    { name: "score", labels: "labels.txt" },
  ],
  custom: detectorMetadata({ anchors: anchorsIn(SSD), classes: COCO.length, scales: [10, 10, 5, 5] }),
  files: { "labels.txt": COCO.join("\n") },
});

let browser;
beforeAll(async () => {
  browser = await openTasksPage();
});
afterAll(() => browser?.close());

function inPage(name, model, photos, options) {
  const request = {
    ...options,
    model: browser.serve(model),
    photos: photos.map((photo) => browser.serve(PHOTOS[photo])),
  };
  return browser.page.evaluate(
    async ([name, request]) => (await import("/tests/support/detection-page.js"))[name](request),
    [name, request],
  );
}

function overlap(a, b) {
  const shared = (start, size) =>
    Math.max(Math.min(a[start] + a[size], b[start] + b[size]) - Math.max(a[start], b[start]), 0);
  const both = shared("x", "width") * shared("y", "height");
  return both / (a.width * a.height + b.width * b.height - both);
}

/** Expects a match in `found` for each of `wanted` whose score is above `clear`, and gives the pairs. */
function expectMatches(wanted, found, least, photo, clear = CLEAR) {
  return wanted
    .filter(({ score }) => score > clear)
    .map((each) => {
      const [match] = found
        .filter(({ label }) => label === each.label)
        .sort((a, b) => overlap(b.box, each.box) - overlap(a.box, each.box));
      const iou = match ? overlap(match.box, each.box) : 0;
      expect({ photo, ...each, iou: Math.min(iou, least) }).toEqual({ photo, ...each, iou: least });
      return [each, match];
    });
}

function expectAlike(first, second, least, photo) {
  expectMatches(second, first, least, photo);
  const pairs = expectMatches(first, second, least, photo);
  for (const [a, b] of pairs) {
    expect(Math.abs(a.score - b.score)).toBeLessThan(0.05);
    (a.keypoints ?? []).forEach(({ x, y }, index) =>
      expect(Math.hypot(x - b.keypoints[index].x, y - b.keypoints[index].y) / a.box.width).toBeLessThan(0.01),
    );
  }
  return pairs;
}

test.each([
  ["short", MODELS.face_detection_short_range],
  ["full", MODELS.face_detection_full_range_sparse],
])("BlazeFace of %s range finds MediaPipe's boxes in Chromium", async (_name, file) => {
  const results = await inPage("detectWithBoth", file, PEOPLE, { task: "FaceDetector" });
  const matched = results.flatMap(({ ours, theirs }, place) => expectAlike(theirs, ours, 0.9, PEOPLE[place]));
  expect(matched.length).toBeGreaterThanOrEqual(PEOPLE.length);
});

const scoresOf = (found) => found.map(({ label, score }) => `${label} ${score}`).sort();

// A quantized model's scores are equal only if every pixel and every layer before them is.
test("a quantized SSD finds MediaPipe's boxes in every photo, with the same scores", async () => {
  const results = await inPage("detectWithBoth", SSD, EVERY_PHOTO, { task: "ObjectDetector" });
  results.forEach(({ ours, theirs }, place) => {
    const photo = EVERY_PHOTO[place];
    expect([photo, scoresOf(ours)]).toEqual([photo, scoresOf(theirs)]);
    expect(expectMatches(theirs, ours, 0.9, photo, 0)).not.toHaveLength(0);
  });
});

// Of two anchors with the same score, MediaPipe may keep either, since its sort is not stable.
test("an SSD with DETECTOR_METADATA finds MediaPipe's objects, and has its boxes among its anchors", async () => {
  const results = await inPage("detectWithBoth", RAW_SSD, THINGS, { task: "ObjectDetector" });
  const everyAnchor = await inPage("detectInWorker", RAW_SSD, THINGS, { options: { overlap: 1 } });
  const clear = (found) => found.filter(({ score }) => score > CLEAR);
  results.forEach(({ ours, theirs }, place) => {
    expect(scoresOf(clear(ours))).toEqual(scoresOf(clear(theirs)));
    expect(expectMatches(theirs, everyAnchor[place], 0.9, THINGS[place], 0)).not.toHaveLength(0);
  });
});

test.each([
  ["BlazeFace", MODELS.face_detection_full_range_sparse],
  ["the quantized SSD", SSD],
])("%s finds the same in Node as in a worker of Chromium", async (_name, file) => {
  const results = await inPage("detectInWorker", file, PEOPLE);
  await withModel(file, ONE_THREAD, async (model) => {
    for (const [place, photo] of PEOPLE.entries())
      expect(expectAlike(results[place], await detect(model, PHOTOS[photo]), 0.9999, photo)).not.toHaveLength(0);
  });
});

test("FACE_DETECTOR_METADATA is read as MediaPipe reads it", async () => {
  const random = seeded(1);
  const offsets = Float32Array.from({ length: 160 * 16 }, (_, at) =>
    (at % 16) >> 1 === 1 ? random.real(10, 14) : random.real(-1, 1),
  );
  const logits = new Float32Array(160).map((_, row) => ([37, 54, 55, 90, 138].includes(row) ? random.real(1, 4) : -9));
  const file = plantedTflite(
    { name: "image", shape: [1, 64, 64, 3], notes: NORMALIZED },
    [
      { name: "a", shape: [1, 160, 16], data: offsets },
      { name: "b", shape: [1, 160, 1], data: logits },
    ],
    { custom: faceDetectorMetadata({ strides: [8, 16], count: 160, keypoints: 6, scale: 64 }) },
  );
  const [{ ours, theirs }] = await inPage("detectWithBoth", file, ["portrait"], {
    task: "FaceDetector",
    threshold: 0.5,
  });
  expect(expectAlike(theirs, ours, 0.95, "portrait").length).toBeGreaterThan(2);
});

describe("an SSD finds what its operator does", () => {
  const found = (file, load, options) =>
    withModel(file, { ...ONE_THREAD, ...load }, (model) => detect(model, PHOTOS.threeSeated, options));

  test("from anchors that are made as TensorFlow makes them", async () => {
    const file = withRawOutputs(SSD, { input: NORMALIZED, outputs: [], files: {} });
    const anchors = {
      strides: [16, 32, 64, 128, 256, 512],
      minScale: 0.2,
      maxScale: 0.95,
      aspectRatios: [1, 2, 0.5, 3, 1 / 3],
      reduceLowestLayer: true,
    };
    const coding = {
      boxOrder: "yx",
      boxScales: [10, 10, 5, 5],
      boxSizes: "log",
      activation: "none",
      hasBackground: true,
    };
    const ours = await found(file, {}, { anchors, ...coding, labels: COCO, overlap: 0.6 });
    // The operator's own anchors are rounded to 8 bits.
    expect(expectAlike(await found(SSD), ours, 0.9, "threeSeated").length).toBeGreaterThan(1);
  });

  test("with a free batch, which hides its outputs' shapes", async () => {
    expect(await found(SSD, { shapes: { normalized_input_image_tensor: [-1, 300, 300, 3] } })).toEqual(
      await found(SSD),
    );
  });
});

test.each([
  [
    "the dense BlazeFace of full range",
    corpusModel("face_detection_full_range").path,
    "fiveOnStairs",
    { range: [-1, 1] },
    5,
    6,
  ],
  ["the palm detector", MODELS.palm_detection_full, "pointing", {}, 1, 7],
  ["the pose detector", MODELS.pose_detection, "body", {}, 1, 4],
])("%s has BlazeFace's form", async (_name, file, photo, options, count, keypoints) => {
  const found = await withModel(file, ONE_THREAD, (model) => detect(model, PHOTOS[photo], options));
  expect(found.map((each) => each.keypoints.length)).toEqual(Array(count).fill(keypoints));
  // These are read off the photos: the lowest face, the middle of the palm, and the nose.
  const [x, y] = { fiveOnStairs: [420, 1080], pointing: [260, 440], body: [600, 130] }[photo];
  expect(found.filter(({ box }) => overlap(box, { x, y, width: 1, height: 1 }) > 0)).toHaveLength(1);
});

test.each(["selfie_segmentation", "selfie_segmentation_landscape"])(
  "%s gives MediaPipe's mask, and the same in Node",
  async (name) => {
    const photos = ["portrait", "astronaut", "waistUp", "threeSeated"];
    const results = await inPage("segmentWithBoth", MODELS[name], photos, { index: 1, theirIndex: 0 });
    await withModel(MODELS[name], ONE_THREAD, async (model) => {
      for (const [place, { overlap, difference, area }] of results.entries()) {
        expect(overlap).toBeGreaterThan(0.95);
        expect(difference).toBeLessThan(0.03);
        const { classes, labels } = await segment(model, PHOTOS[photos[place]]);
        expect(labels).toEqual(["background", "selfie"]);
        expect(classes.reduce((sum, each) => sum + each, 0) / area).toBeCloseTo(1, 2);
      }
    });
  },
);

test("logits for each class give MediaPipe's scores", async () => {
  const data = new Float32Array(32 * 32 * 3).map(
    (_, at) => 4 * Math.sin(((at % 3) * (at % 96)) / 30 + Math.floor(at / 96) / (4 + (at % 3))),
  );
  const input = { name: "image", shape: [1, 32, 32, 3], notes: NORMALIZED };
  const file = plantedTflite(input, [{ name: "map", shape: input.shape, data }], {
    custom: segmenterMetadata("softmax"),
  });
  const [{ overlap, difference }] = await inPage("segmentWithBoth", file, ["cup"], { index: 2, theirIndex: 2 });
  expect(difference).toBeLessThan(1e-5);
  // For classes, MediaPipe puts the corner cells' centres in the image's corners, which moves edges by up to half a cell.
  expect(overlap).toBeGreaterThan(0.85);
});

test("DeepLab finds PASCAL's classes, and a person where the selfie model does", async () => {
  const person = await withModel(MODELS.selfie_segmentation, ONE_THREAD, (model) => segment(model, PHOTOS.portrait));
  await withModel(corpusModel("deeplabv3_mnv2_dm05_quant").path, ONE_THREAD, async (model) => {
    const { classes } = await segment(model, PHOTOS.portrait);
    expect(classes.filter((each, at) => each === 15 * person.classes[at]).length / classes.length).toBeGreaterThan(
      0.95,
    );
    const { width, height, ...motorcycle } = await segment(model, PHOTOS.motorcycle);
    expect([width, height, motorcycle.classes[250 * width + 400], motorcycle.classes[490 * width + 20]]).toEqual([
      741, 500, 14, 0,
    ]);
  });
});
