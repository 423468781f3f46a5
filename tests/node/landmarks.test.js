// What `loadLandmarker` takes and refuses. The models here have only the form of MediaPipe's: tests/corpus has real ones.
import { describe, expect, test } from "@jest/globals";
import { loadLandmarker } from "tensorlane/landmarks";
import { bundleOf } from "../support/bundles.js";
import { expectLoadsAndNegates, failure } from "../support/expectations.js";
import { imageNamed } from "../support/images.js";
import { NEGATE, Op, writeModel } from "../support/tflite.js";

/** Takes an image, and gives constants. Each output is a list of numbers, or a shape of zeros. */
function giving(side, ...outputs) {
  const constants = outputs.map((values, index) => ({
    name: `c${index}`,
    shape: [1, values.length],
    data: Float32Array.from(values, (value) => -value),
  }));
  const results = constants.map(({ shape }, index) => ({ name: `y${index}`, shape }));
  return writeModel({
    tensors: [{ name: "image", shape: [1, side, side, 3] }, ...constants, ...results],
    inputs: [0],
    outputs: results.map((_result, index) => 1 + outputs.length + index),
    operators: results.map((_result, index) => ({
      op: Op.NEG,
      inputs: [1 + index],
      outputs: [1 + outputs.length + index],
    })),
  });
}

const zeros = (count) => Array(count).fill(0);

/** Its first anchor, at (4, 4), has a face of 32 pixels at (64, 64), whose right eye is above the left one. */
const DETECTOR = giving(128, [60, 60, 32, 32, 60, 50, 60, 70, ...zeros(896 * 16 - 8)], [9, ...Array(895).fill(-9)]);
const meshOf = (...first) => giving(192, [...first, 192, 192, 0, ...zeros(1404 - 6)], [3]);
const FACE = { "face_detector.tflite": DETECTOR, "face_landmarks_detector.tflite": meshOf(144, 96, 8) };
const GREY = { data: new Uint8Array(3 * 256 * 256).fill(99), width: 256, height: 256 };

async function subjectsIn(source, options) {
  const landmarker = await loadLandmarker(source, { threads: 1, ...options });
  return landmarker.detect(GREY).finally(() => landmarker.dispose());
}

const inFolder = (files) =>
  Object.fromEntries(Object.entries(files).map(([name, file]) => [`Face/${name.toUpperCase()}`, file]));

test.each([
  ["a bundle", () => bundleOf(FACE)],
  ["a bundle with MediaPipe's padding", () => Buffer.concat([Buffer.alloc(2), bundleOf(FACE)])],
  ["a folder that has been zipped", () => new Blob([bundleOf(inFolder(FACE), { deflate: true })])],
  ["a bundle in a bundle", () => bundleOf({ "face_landmarker.task": bundleOf(FACE), "other.tflite": NEGATE })],
  ["separate models", () => ({ kind: "face", detector: DETECTOR, landmarks: meshOf(144, 96, 8) })],
])("%s gives landmarks in the image's pixels", async (_name, make) => {
  const [{ score, landmarks }, ...others] = await subjectsIn(make());
  expect([others, landmarks.length]).toEqual([[], 468]);
  expect(score).toBeCloseTo(1 / (1 + Math.exp(-3)));
  // The region has 96 pixels around (128, 128), and a quarter turn takes its right side to the bottom.
  expect(landmarks[0]).toEqual({ x: expect.closeTo(128), y: expect.closeTo(152), z: expect.closeTo(4) });
});

test("a score under the threshold, or a point that is no number, gives no subject", async () => {
  expect(await subjectsIn(bundleOf(FACE), { threshold: 0.96 })).toEqual([]);
  expect(await subjectsIn({ kind: "face", detector: DETECTOR, landmarks: meshOf(NaN, 0, 0) })).toEqual([]);
});

describe("a mistake is named", () => {
  const whole = bundleOf(FACE);
  const renamed = Buffer.from(bundleOf({ ...FACE, "face_blendshapes.tflite": NEGATE }));
  renamed.write("g", renamed.lastIndexOf("face_blendshapes"));
  const skipping = Buffer.from(bundleOf({ ...FACE, "face_blendshapes.tflite": NEGATE }));
  // This is the length of the entry's comment.
  skipping[skipping.lastIndexOf("face_landmarks_detector") - 14] = 200;
  const hands = { "hand_detector.tflite": NEGATE, "hand_landmarks_detector.tflite": NEGATE };
  const pair = { kind: "face", detector: DETECTOR, landmarks: meshOf(0, 0, 0) };

  test.each([
    ["a bundle that is cut off", whole.subarray(0, -200), "invalid-model", /as a bundle.*cut off/],
    ["a changed weight", whole.with(9000, 1), "invalid-model", /"face_detector.tflite" has a wrong checksum/],
    ["a changed name", renamed, "invalid-model", /"face_blendshapes.tflite" is listed as "gace_blendshapes.tflite"/],
    ["an entry that hides the next", skipping, "invalid-model", /some are missing from their list/],
    ["one model", DETECTOR, "invalid-model", /is one model.*\{ kind, detector, landmarks \}/],
    ["a photo", imageNamed("JPEG").file, "invalid-model", /is no ZIP archive/],
    ["an error page", Buffer.from("<!doctype html>"), "invalid-model", /is an HTML page/],
    [
      "a bundle of something else",
      bundleOf({ "a.tflite": NEGATE }),
      "invalid-model",
      /lacks the two models.*"a.tflite"/,
    ],
    ["two kinds", bundleOf({ ...FACE, ...hands }), "invalid-option", /"kind" must name one.*"face", "hand"/],
    [
      "a damaged model",
      { ...pair, landmarks: NEGATE.subarray(0, 90) },
      "invalid-model",
      /Cannot load the model of landmarks/,
    ],
    ["a missing file", { ...pair, detector: "missing.tflite" }, "fetch-failed", /the detector.*missing\.tflite/],
    [
      "the wrong kind",
      { ...pair, kind: "hand" },
      "invalid-model",
      /detector must be one of MediaPipe's for hands.*float32\[1,128,128,3\]/,
    ],
    ["models in each other's place", { ...pair, detector: pair.landmarks }, "invalid-model", /the detector must be/],
    ["no model of landmarks", { ...pair, landmarks: DETECTOR }, "invalid-model", /the model of landmarks must be/],
    ["no model of blendshapes", { ...pair, blendshapes: NEGATE }, "invalid-model", /the model of blendshapes must be/],
    ["a missing member", { kind: "face", detector: DETECTOR }, "invalid-option", /"landmarks" is missing/],
    ["an unknown kind", { ...pair, kind: "foot" }, "invalid-option", /"face", "hand", "pose"/],
  ])("in %s", async (_name, source, code, problem) => {
    expect(await failure(code, () => subjectsIn(source))).toMatch(problem);
    await expectLoadsAndNegates();
  });

  test("in the options", async () => {
    expect(await failure("invalid-option", () => subjectsIn(whole, { max: 0 }))).toMatch(/"max"/);
    expect(await failure("invalid-option", () => subjectsIn(whole, { kind: "pose" }))).toMatch(/has: "face"/);
    expect(await failure("invalid-option", () => subjectsIn(pair, { kind: "pose" }))).toMatch(/differs/);
    expect(await subjectsIn(bundleOf({ ...FACE, ...hands }), { kind: "face" })).toHaveLength(1);
    await expect(subjectsIn(whole, { signal: AbortSignal.abort("not wanted") })).rejects.toBe("not wanted");
  });
});
