// Landmarks beside MediaPipe Tasks, on the same models and photos.
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, jest, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import { loadLandmarker } from "tensorlane/landmarks";
import { decodeImage } from "tensorlane/vision";
import { makeBundles } from "../support/bundles.js";
import { findPhotos } from "../support/photos.js";
import { findMediapipeModels, openTasksPage } from "../support/tasks.js";

const [bundles, photos, models] = await Promise.all([makeBundles(), findPhotos(), findMediapipeModels()]);

let tasks;
beforeAll(async () => {
  tasks = await openTasksPage();
});
afterAll(() => tasks?.close());

const inPage = (name, ...args) =>
  tasks.page.evaluate(
    async ([name, args]) => (await import("/tests/support/landmarks-page.js"))[name](...args),
    [name, args],
  );

const spanOf = (values) => Math.max(...values) - Math.min(...values);

/** The largest distance between the same points of two lists, as a share of the second's size. */
function gapBetween(found, expected, axes = ["x", "y"]) {
  const size = Math.max(...["x", "y"].map((axis) => spanOf(expected.map((point) => point[axis]))));
  const gaps = expected.map((point, index) => Math.hypot(...axes.map((axis) => found[index][axis] - point[axis])));
  return Math.max(...gaps) / size;
}

const largestOf = (found, expected) =>
  Math.max(...Object.keys(expected).map((key) => Math.abs(found[key] - expected[key])));

function expectSame(found, expected, kind) {
  expect(found).toHaveLength(expected.length);
  expected.forEach(({ landmarks, worldLandmarks, handedness, blendshapes }, index) => {
    const ours = found[index];
    expect(ours.landmarks).toHaveLength(landmarks.length);
    // MediaPipe's depths of a turned face depend on the image's proportions.
    expect(gapBetween(ours.landmarks, landmarks, kind === "face" ? ["x", "y"] : ["x", "y", "z"])).toBeLessThan(0.01);
    expect(ours.handedness).toBe(handedness);
    if (kind === "face") {
      expect(Object.keys(ours.blendshapes)).toEqual(Object.keys(blendshapes));
      expect(largestOf(ours.blendshapes, blendshapes)).toBeLessThan(0.02);
    } else {
      expect(gapBetween(ours.worldLandmarks, worldLandmarks, ["x", "y", "z"])).toBeLessThan(0.01);
    }
    const visibilities = (points) => points.map(({ visibility }) => visibility);
    if (kind === "pose") expect(largestOf(visibilities(ours.landmarks), visibilities(landmarks))).toBeLessThan(0.01);
  });
}

async function withLandmarker(source, options, use) {
  const landmarker = await loadLandmarker(source, options);
  try {
    return await use(landmarker);
  } finally {
    await landmarker.dispose();
  }
}

test.each([
  ["face", 4, { portrait: 1, astronaut: 1, waistUp: 1, threeSeated: 2, fourStanding: 4, cat: 0 }],
  ["hand", 2, { pointing: 1, bentFinger: 1, fist: 1, signs: 1, body: 2, cup: 0 }],
  ["pose", 3, { body: 1, waistUp: 1, astronaut: 1, threeSeated: 2, fourStanding: 3, cup: 0 }],
])("each %s in a photo is MediaPipe's, in Chromium and in Node", async (kind, max, counts) => {
  const paths = Object.keys(counts).map((name) => photos[name]);
  const results = await inPage("inPhotos", kind, tasks.serve(bundles[kind]), max, paths.map(tasks.serve));
  expect(results.map(({ theirs }) => theirs.length)).toEqual(Object.values(counts));
  await withLandmarker(bundles[kind], { max }, async (landmarker) => {
    for (const [index, { ours, theirs }] of results.entries()) {
      expectSame(ours, theirs, kind);
      expectSame(await landmarker.detect(paths[index]), theirs, kind);
    }
  });
});

// Each frame's region comes from the last frame's landmarks, so a difference in rounding grows over a longer video.
test.each([
  ["face", "portrait"],
  ["hand", "bentFinger"],
  ["pose", "body"],
])("a %s is tracked and steadied as MediaPipe does it, in a worker", async (kind, photo) => {
  for (const { ours, theirs } of await inPage(
    "inVideo",
    kind,
    tasks.serve(bundles[kind]),
    tasks.serve(photos[photo]),
    4,
  )) {
    expect([ours.length, theirs.length]).toEqual([1, 1]);
    expect(gapBetween(ours[0].landmarks, theirs[0].landmarks)).toBeLessThan(0.01);
    if (kind === "face") expect(gapBetween(ours[0].landmarks, theirs[0].landmarks, ["z"])).toBeLessThan(0.02);
    else expect(gapBetween(ours[0].worldLandmarks, theirs[0].worldLandmarks)).toBeLessThan(0.01);
  }
});

test("the connections are MediaPipe's", async () => {
  const expected = await inPage("connections");
  const sorted = (pairs) => pairs.map((pair) => pair.toSorted((a, b) => a - b).join()).sort();
  for (const kind of ["face", "hand", "pose"])
    await withLandmarker(bundles[kind], {}, ({ connections }) =>
      expect(sorted(connections)).toEqual(sorted(expected[kind])),
    );
});

describe("separate models", () => {
  const inBundle = (kind, photo) => withLandmarker(bundles[kind], {}, (landmarker) => landmarker.detect(photo));

  // These are other models than the bundles', so they agree less closely.
  test.each([
    ["face", "face_detection_full_range_sparse", "face_landmark", "portrait", 468, 0.08],
    ["face", "face_detection_short_range", "face_landmark_with_attention", "portrait", 478, 0.04],
    ["hand", "palm_detection_lite", "hand_landmark_lite", "pointing", 21, 0.08],
    ["pose", "pose_detection", "pose_landmark_full", "body", 33, 1e-6],
  ])("find a %s with %s and %s", async (kind, detector, landmarks, photo, count, gap) => {
    const [expected] = await inBundle(kind, photos[photo]);
    await withLandmarker({ kind, detector: models[detector], landmarks: models[landmarks] }, {}, async (landmarker) => {
      const [found] = await landmarker.detect(photos[photo]);
      expect(found.landmarks).toHaveLength(count);
      expect(gapBetween(found.landmarks, expected.landmarks.slice(0, count))).toBeLessThan(gap);
      expect(Math.max(...landmarker.connections.flat())).toBeLessThan(count);
    });
  });

  test("report their progress as one", async () => {
    const [detector, landmarks] = [models.palm_detection_lite, models.hand_landmark_lite];
    const onProgress = jest.fn();
    await withLandmarker({ kind: "hand", detector, landmarks }, { onProgress }, () => undefined);
    const total = readFileSync(detector).length + readFileSync(landmarks).length;
    expect(onProgress).toHaveBeenLastCalledWith({ loaded: total, total });
  });
});

describe("tracking", () => {
  /** Gives the sides of the images that the models were given: 128 is the detector's. */
  async function inputsDuring(work) {
    const probe = await loadModel(models.face_detection_short_range);
    const run = jest.spyOn(Object.getPrototypeOf(probe), "run");
    await probe.dispose();
    await work();
    const sides = run.mock.calls.map(([{ shape }]) => shape[1]).filter((side) => side !== 146);
    run.mockRestore();
    return sides;
  }

  test("runs the detector only when it has lost the face, or the video has jumped back", () =>
    withLandmarker(bundles.face, {}, async (landmarker) => {
      const face = await decodeImage(photos.portrait);
      const blank = { ...face, data: new Uint8Array(face.data.length).fill(255) };
      const sidesAt = (image, time) => inputsDuring(() => landmarker.track(image, time));
      expect(await sidesAt(face, 0)).toEqual([128, 192]);
      expect(await sidesAt(face, 33)).toEqual([192]);
      await landmarker.detect(photos.cat);
      expect(await sidesAt(face, 33)).toEqual([192]);
      expect(await sidesAt(face, 10)).toEqual([128, 192]);
      expect(await sidesAt(await decodeImage(face, { maxSize: 300 }), 20)).toEqual([128, 192]);
      await landmarker.track(face, 30);
      expect(await sidesAt(blank, 40)).toEqual([192, 128]);
      expect(await landmarker.track(face, 50)).toHaveLength(1);
    }));

  test.each([
    ["face", "fourStanding", 4],
    ["hand", "body", 2],
  ])("keeps each %s once and in its place, while it looks for more", (kind, photo, count) =>
    withLandmarker(bundles[kind], { max: 8 }, async (landmarker) => {
      const image = await decodeImage(photos[photo]);
      const [first, ...later] = await Promise.all([0, 33, 66, 99].map((time) => landmarker.track(image, time)));
      for (const subjects of [first, ...later]) {
        expect(subjects).toHaveLength(count);
        subjects.forEach(({ landmarks }, index) =>
          expect(gapBetween(landmarks, first[index].landmarks)).toBeLessThan(0.2),
        );
      }
    }),
  );

  test.each([false, true])("is not changed by a call that fails or is aborted, with worker: %s", async (worker) => {
    const face = await decodeImage(photos.portrait);
    const follow = (interrupt) =>
      withLandmarker(bundles.face, { worker }, async (landmarker) => {
        await landmarker.track(face, 0);
        await interrupt(landmarker);
        return landmarker.track(face, 66);
      });
    const interrupted = await follow(async (landmarker) => {
      await expect(landmarker.track(Uint8Array.of(1, 2, 3), 20)).rejects.toMatchObject({ code: "invalid-input" });
      await expect(landmarker.track(face)).rejects.toMatchObject({ code: "invalid-input" });
      const controller = new AbortController();
      const calls = [30, 40].map((time) => landmarker.track(face, time, { signal: controller.signal }).catch(String));
      controller.abort("not wanted");
      expect(await Promise.all(calls)).toEqual(["not wanted", "not wanted"]);
    });
    expect(interrupted).toEqual(await follow(() => undefined));
  });
});

test("a call that waits keeps its pixels, too many are refused, and dispose waits for the rest", async () => {
  const landmarker = await loadLandmarker(bundles.face, { maxQueue: 1 });
  const face = await decodeImage(photos.portrait);
  const calls = [0, 1, 2].map(() =>
    landmarker.detect(face).then(
      ({ length }) => length,
      ({ code }) => code,
    ),
  );
  face.data.fill(0);
  await landmarker.dispose();
  expect(await Promise.all(calls)).toEqual([1, 1, "limit-exceeded"]);
  await expect(landmarker.detect(face)).rejects.toMatchObject({ code: "disposed" });
});
