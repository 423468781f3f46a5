// SSDs, with and without their own suppression. tests/corpus/tasks.test.js has real ones, beside MediaPipe.
import { describe, expect, test } from "@jest/globals";
import { detect } from "tensorlane/vision";
import { failure, withModel } from "../support/expectations.js";
import { mutated } from "../support/mutation.js";
import {
  detectorMetadata,
  faceDetectorMetadata,
  pixelInput,
  plainImage,
  plantedTflite,
  rounded,
} from "../support/planted.js";
import { seeded } from "../support/random.js";
import { NEGATE } from "../support/tflite.js";

const INPUT = pixelInput(32, 32);
const IMAGE = plainImage(200, 100);
const box = (x, y, width, height) => ({ x, y, width, height });
const floats = (name, shape, numbers, notes) => ({ name, shape, data: Float32Array.from(numbers.flat()), notes });
const run = (file, options, load = {}) =>
  withModel(file, load, async (model) => rounded(await detect(model, IMAGE, options)));
const refusal = (code, file, options) => failure(code, () => run(file, options));

describe("a model that suppresses its own boxes", () => {
  const CORNERS = [
    [0.1, 0.2, 0.5, 0.7],
    [0.5, -0.1, 1.2, 0.25],
    [0, 0, 1, 1],
    [0.3, 0.3, 0.4, 0.4],
  ];
  const FOUND = [
    { index: 2, score: 0.9, box: box(40, 10, 100, 40) },
    { index: 0, score: 0.6, box: box(0, 50, 50, 50) },
  ];
  const TF1 = ["boxes", "classes", "scores", "count"];

  /** The last row is beyond the count. */
  function finished({ order = TF1, notes = {}, count = [3], ...parts }, rest) {
    const { boxes = CORNERS, classes = [2, 0, 1, 1], scores = [0.9, 0.6, 0.3, 0.99] } = parts;
    const all = {
      boxes: [[1, 4, 4], boxes],
      classes: [[1, 4], classes],
      scores: [[1, 4], scores],
      count: [[1], count],
    };
    return plantedTflite(
      INPUT,
      order.map((role, place) => floats(`out${place}`, ...all[role], notes[role])),
      rest,
    );
  }

  test.each([[TF1], [["scores", "boxes", "count", "classes"]], [["count", "scores", "classes", "boxes"]]])(
    "is read in the order %j, also where its scores look like classes",
    async (order) => {
      expect(await run(finished({ order }))).toEqual(FOUND);
      expect(await run(finished({ order, scores: [1, 0, 0, 0] }))).toEqual([{ ...FOUND[0], score: 1 }]);
    },
  );

  test("is read if its metadata swaps the classes and the scores", async () => {
    expect(await run(finished({ notes: { classes: { name: "score" }, scores: { name: "category" } } }))).toEqual(FOUND);
  });

  test("takes a threshold, a limit, labels and a signature, in a worker too", async () => {
    const file = finished({}, { signature: "serving_default" });
    expect(await run(file, { threshold: 0.2 })).toEqual([...FOUND, { index: 1, score: 0.3, box: box(0, 0, 200, 100) }]);
    const options = { top: 1, labels: ["a", "b", "c"], signature: "serving_default" };
    expect(await run(file, options, { worker: true })).toEqual([{ ...FOUND[0], label: "c" }]);
    expect(await refusal("invalid-option", file, { labels: ["a", "b"] })).toMatch(/class 2, but there are 2 labels/);
    expect(await run(finished({ count: [0] }))).toEqual([]);
  });

  test("has its boxes placed through a letterbox and a cover", async () => {
    // The square that the model sees is 200 pixels wide from y = -50, or 100 wide from x = 50.
    const boxesWith = async (fit) => (await run(finished({}), { fit })).map((each) => each.box);
    expect(await boxesWith("letterbox")).toEqual([box(40, 0, 100, 50), box(0, 50, 50, 50)]);
    expect(await boxesWith("cover")).toEqual([box(70, 10, 50, 40), box(40, 50, 35, 50)]);
    const inBar = finished({ boxes: CORNERS.with(0, [0, 0, 0.2, 1]) });
    expect(await run(inBar, { fit: "letterbox", top: 1 })).toMatchObject([{ index: 0 }]);
  });

  test("has its labels, calibration and threshold applied", async () => {
    const scores = { calibration: { file: "sigmoids.csv", transformation: 0, defaultScore: 0.1 }, minScore: 0.55 };
    const files = { "labels.txt": "cat\r\ndog\r\nhen\r\n", "sigmoids.csv": "\n1,10,-1\n0.8,1,0\n" };
    const found = await run(finished({ notes: { classes: { labels: "labels.txt" }, scores } }, { files }));
    // These are 1 / (1 + exp(-2)) and 0.8 / (1 + exp(-0.9)).
    expect(found.map(({ label, score }) => [label, score])).toEqual([
      ["dog", 0.881],
      ["hen", 0.569],
    ]);
  });

  test.each([
    [{ type: 1, index: [0, 2, 1, 3] }, [0.2, 0.7, 0.1, 0.5]],
    [{ type: 2 }, [0.2, 0.1, 0.5, 0.4]],
    [{ type: 3, index: [1, 0, 3, 2], coordinateType: 1 }, [9.6, 14.4, 12.8, 16]],
  ])("may declare its boxes as %j", async (format, numbers) => {
    const file = finished({ boxes: CORNERS.with(0, numbers), count: [1], notes: { boxes: { box: format } } });
    expect(await run(file)).toEqual([FOUND[0]]);
  });

  test("needs boxOrder for boxes in pixels, or in a format that makes no sense", async () => {
    const inPixels = finished({ boxes: CORNERS.with(0, [6.4, 3.2, 22.4, 16]), count: [1] });
    expect(await refusal("invalid-option", inPixels)).toMatch(/Pass boxOrder/);
    expect(await run(inPixels, { boxOrder: "xy" })).toEqual([FOUND[0]]);
    const repeated = finished({ notes: { boxes: { box: { type: 1, index: [0, 0, 1, 2] } } } });
    expect(await refusal("invalid-option", repeated)).toMatch(/Pass boxOrder/);
  });

  test("may give two classes for each box", async () => {
    const file = finished({ boxes: [0, 0, 1, 1].map((row) => CORNERS[row]), count: [2], scores: [0.9, 0.1, 0.6, 0.5] });
    expect((await run(file)).map(({ index, score }) => [index, score])).toEqual([
      [2, 0.9],
      [1, 0.6],
      [1, 0.5],
    ]);
  });

  test("is refused if its count or its classes are not such", async () => {
    expect(await refusal("invalid-input", finished({ count: [5] }))).toMatch(/count of 5/);
    expect(await refusal("invalid-input", finished({ classes: [0.5, 1, 1, 1] }))).toMatch(/whole numbers/);
    expect(await refusal("invalid-option", finished({}), { overlap: 0.5 })).toMatch(/"overlap" does not apply/);
  });
});

describe("a raw head", () => {
  const ANCHORS = [
    [0.25, 0.5, 0.2, 0.4],
    [0.3, 0.5, 0.4, 0.4],
    [0.75, 0.25, 0.1, 0.1],
  ];
  // The first box moves right by a quarter of its anchor's width and is twice as wide. The second has an IoU of 0.8 with it.
  const OFFSETS = [
    [0, 2.5, 0, 5 * Math.LN2],
    [0, 0, 5 * Math.log(0.8), 0],
    [10, 0, 0, 0],
  ];
  const SCORES = [
    [0.02, 0.9, 0.08],
    [0.1, 0.1, 0.8],
    [0.3, 0.1, 0.6],
  ];
  const FOUND = [
    { index: 1, score: 0.9, box: box(20, 30, 80, 40) },
    { index: 2, score: 0.6, box: box(140, 30, 20, 10) },
  ];
  const CODING = {
    anchors: ANCHORS.flat(),
    boxOrder: "yx",
    boxScales: [10, 10, 5, 5],
    boxSizes: "log",
    hasBackground: true,
  };
  const LOGITS = { none: (p) => p, sigmoid: (p) => Math.log(p / (1 - p)), softmax: (p) => Math.log(p) + 3 };
  const raw = (activation, rest) =>
    plantedTflite(
      INPUT,
      [floats("a", [1, 3, 3], SCORES.flat().map(LOGITS[activation])), floats("b", [1, 3, 4], OFFSETS)],
      rest,
    );
  const declared = (hasLogits) => detectorMetadata({ anchors: ANCHORS, classes: 3, scales: [10, 10, 5, 5], hasLogits });

  test.each(Object.keys(LOGITS))("is decoded with the caller's anchors and the activation %s", async (activation) => {
    expect(await run(raw(activation), { ...CODING, activation })).toEqual(FOUND);
    expect(await run(raw(activation), { ...CODING, activation, overlap: 0.85, threshold: 0.61 })).toEqual([
      FOUND[0],
      { index: 2, score: 0.8, box: box(20, 34, 80, 32) },
    ]);
  });

  test("reports its class 0 unless that is the background", async () => {
    const file = plantedTflite(INPUT, [floats("a", [1, 1, 2], [0.7, 0.3]), floats("b", [1, 1, 4], [0, 0, 0, 0])]);
    const options = { ...CODING, anchors: ANCHORS[0], activation: "none", threshold: 0.2 };
    expect(await run(file, options)).toMatchObject([{ index: 1, score: 0.3 }]);
    expect(await run(file, { ...options, hasBackground: false })).toMatchObject([{ index: 0, score: 0.7 }]);
  });

  test.each([false, true])("is decoded as its DETECTOR_METADATA says (logits: %s)", async (hasLogits) => {
    expect(await run(raw(hasLogits ? "sigmoid" : "none", { custom: declared(hasLogits) }))).toEqual(FOUND);
  });

  test("names all that it needs to be told", async () => {
    const needs = (options) => refusal("invalid-option", raw("none"), options);
    expect(await needs()).toMatch(
      /Pass "anchors", "boxOrder", "boxScales", "boxSizes", "activation", "hasBackground"$/,
    );
    expect(await needs(CODING)).toMatch(/Pass "activation"$/);
    const whole = { ...CODING, activation: "none" };
    expect(await needs({ ...whole, anchors: ANCHORS[0] })).toMatch(/1 anchors for the 3 boxes/);
    expect(await needs({ ...whole, anchors: { strides: [8] } })).toMatch(/"fixedSize" or "minScale"/);
    expect(await needs({ ...whole, anchors: { stride: [8] } })).toMatch(/no option "stride"/);
    expect(await needs({ ...whole, labels: ["a", "b"] })).toMatch(/2 labels for 3 classes/);
  });

  test("with four classes needs its boxes named", async () => {
    const file = plantedTflite(INPUT, [floats("a", [1, 1, 4], [0, 0, 0, 0.7]), floats("b", [1, 1, 4], OFFSETS[0])]);
    const options = { ...CODING, anchors: ANCHORS[0], activation: "none" };
    expect(await refusal("invalid-option", file, options)).toMatch(/"output" must name the boxes/);
    expect(await run(file, { ...options, output: "b" })).toEqual([{ index: 3, score: 0.7, box: FOUND[0].box }]);
  });

  test("whose metadata is damaged at random is decoded or refused with a code", async () => {
    const random = seeded(1);
    const outcomes = new Set();
    const seeds = Object.entries({
      ...declared(false),
      ...faceDetectorMetadata({ strides: [16], count: 8, keypoints: 0, scale: 32 }),
    });
    for (let round = 0; round < 300; round++) {
      const [name, bytes] = random.pick(...seeds);
      const file = raw("none", { custom: { [name]: mutated(random, bytes) } });
      outcomes.add(
        await run(file).then(
          () => "decoded",
          (error) => error.code ?? error,
        ),
      );
    }
    expect(outcomes).toEqual(new Set(["decoded", "invalid-model", "invalid-option"]));
  });
});

describe("a BlazeFace", () => {
  /** Each of `planted` is an anchor's logit, and then its box and one keypoint. */
  function blaze(count, planted, rest) {
    const rows = Array.from({ length: count }, (_, row) => planted[row] ?? [-9, 0, 0, 4, 4, 0, 0]);
    const outputs = [
      floats(
        "a",
        [1, count, 6],
        rows.map((row) => row.slice(1)),
      ),
      floats(
        "b",
        [1, count, 1],
        rows.map(([logit]) => logit),
      ),
    ];
    return plantedTflite(INPUT, outputs, rest);
  }

  // Each of these anchors is centred at (12, 12), (24, 8) or (14, 14). A pixel of the input is 6.25 of the image.
  test.each([
    ["two grids", 56, 10, [0, 4], undefined],
    ["the second of two grids", 56, 38, [-12, 8], undefined],
    ["one fine grid", 64, 27, [-2, 2], undefined],
    [
      "the grid in its metadata",
      32,
      11,
      [0, 4],
      faceDetectorMetadata({ strides: [8], count: 32, keypoints: 1, scale: 32 }),
    ],
  ])("is letterboxed, and decoded on %s", async (_name, count, row, [x, y], custom) => {
    expect(await run(blaze(count, { [row]: [Math.log(3), x, y, 8, 4, x + 2, y] }, { custom }))).toEqual([
      { index: 0, score: 0.75, box: box(50, 37.5, 50, 25), keypoints: [{ x: 87.5, y: 50 }] },
    ]);
  });

  test("averages the boxes that overlap, by score", async () => {
    const file = blaze(56, { 10: [Math.log(9), 0, 4, 8, 4, 0, 4], 11: [Math.log(1.5), 2, 4, 8, 4, 4, 4] });
    expect(await run(file)).toEqual([
      { index: 0, score: 0.9, box: box(55, 37.5, 50, 25), keypoints: [{ x: 85, y: 50 }] },
    ]);
    expect(await run(file, { overlap: 0.7 })).toHaveLength(2);
  });

  test("is not assumed for another number of anchors", async () => {
    expect(await refusal("invalid-option", blaze(57, {}))).toMatch(/Pass "anchors"/);
  });
});

test("what is not a detector, or not an option, is refused", async () => {
  const classifier = plantedTflite(INPUT, [floats("scores", [1, 2], [0.5, 0.5])]);
  expect(await refusal("invalid-input", classifier)).toMatch(
    /"scores" float32\[1,2\], which is not the form of an SSD/,
  );
  expect(await refusal("invalid-input", NEGATE)).toMatch(/an image has 3 or 4 axes/);
  expect(await failure("invalid-input", () => detect("model.tflite", IMAGE))).toMatch(/loaded model/);
  for (const options of [{ minScore: 1 }, { top: 0 }, { overlap: 2 }, { threshold: NaN }, { region: box(0, 0, 1, 1) }])
    expect(await refusal("invalid-option", classifier, options)).toContain(`"${Object.keys(options)[0]}"`);
});

test("a DETR is refused by name, and not asked for anchors", async () => {
  const file = plantedTflite(INPUT, [
    floats("logits", [1, 10, 3], Array(30).fill(0)),
    floats("pred_boxes", [1, 10, 4], Array(40).fill(0)),
  ]);
  expect(await refusal("invalid-input", file)).toMatch(/a DETR, which is not supported/);
});

test("an aborted call rejects with the signal's reason", async () => {
  const file = plantedTflite(INPUT, [
    floats("a", [1, 56, 6], Array(336).fill(0)),
    floats("b", [1, 56, 1], Array(56).fill(0)),
  ]);
  await expect(run(file, { signal: AbortSignal.abort("stop") })).rejects.toBe("stop");
});
