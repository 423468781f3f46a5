// Score calibration and thresholds. The expected classes are what ImageClassifier of MediaPipe 1.5.0 gives for these files.
import { expect, test } from "@jest/globals";
import { PNG } from "pngjs";
import { inspectModel } from "tensorlane";
import { calibrate, classify } from "tensorlane/vision";
import { calibrated, PIXELS, SIGMOIDS } from "../support/calibrated.js";
import { workspace } from "../support/cli.js";
import { failure, withModel } from "../support/expectations.js";

const { write, cli, json, refusal } = workspace();

/** Each is the index and the score of every class, by the number of the transformation. */
// prettier-ignore
const RANKINGS = [
  [[0, 0.6579527], [1, 0.4875026], [4, 0.4021098], [2, 0.3125], [3, 0.3125], [5, 0.1673309]],
  [[1, 0.9348782], [0, 0.505806], [2, 0.3125], [3, 0.3125], [4, 0.2286908], [5, 0.1613649]],
  [[1, 0.9112862], [0, 0.505806], [4, 0.4956875], [5, 0.4236859], [2, 0.3125], [3, 0.3125]],
];
const [IDENTITY] = RANKINGS;

const classesOf = (ranking) =>
  ranking.map(([index, score]) => ({ index, label: "abcdef"[index], score: expect.closeTo(score, 6) }));

const run = (options, classifyOptions) =>
  withModel(calibrated(options), { threads: 1 }, (model) => classify(model, PIXELS, { top: 6, ...classifyOptions }));

test.each([0, 1, 2])("classify applies the transformation %i", async (transformation) => {
  expect(await run({ transformation })).toEqual(classesOf(RANKINGS[transformation]));
});

test.each([
  ["a last line end", `${SIGMOIDS}\n`],
  ["a byte-order mark and CRLF", `\ufeff${SIGMOIDS.replaceAll("\n", "\r\n")}\r\n`],
  ["a least score of -inf", `${SIGMOIDS},-inf`],
])("%s changes nothing", async (_name, sigmoids) => {
  expect(await run({ sigmoids })).toEqual(classesOf(IDENTITY));
});

test("an empty last line gives the last class the default score", async () => {
  // prettier-ignore
  const ranking = [[4, 0.6899745], [3, 0.6456563], [2, 0.5986876], [1, 0.549834], [0, 0.5], [5, 0.3125]];
  expect(await run({ sigmoids: "1,1,0\n".repeat(5) })).toEqual(classesOf(ranking));
});

test("classes below the model's threshold are left out, unless minScore sets another", async () => {
  expect(await run({ minScore: 0.3125 })).toEqual(classesOf(IDENTITY.slice(0, 5)));
  expect(await run({ minScore: 0.3125 }, { minScore: -Infinity })).toEqual(classesOf(IDENTITY));
  expect(await run({}, { minScore: 0.6 })).toEqual(classesOf(IDENTITY.slice(0, 1)));
});

test.each([
  [{ sigmoids: null }, /"y".*file is missing/],
  [{ sigmoids: "1,1,0\n1,1,0" }, /2 lines for 6 classes/],
  [{ sigmoids: `${SIGMOIDS}\n1,1,0` }, /7 lines for 6 classes/],
  [{ sigmoids: `${SIGMOIDS},` }, /line 6/],
  [{ sigmoids: `${SIGMOIDS},0,0` }, /line 6/],
  [{ sigmoids: `-${SIGMOIDS}` }, /line 1/],
  [{ transformation: 3 }, /transformation is unknown/],
])("with %j, the model loads and classify refuses", async (options, problem) => {
  await withModel(calibrated(options), { threads: 1 }, async (model) => {
    expect(await failure("invalid-model", () => classify(model, PIXELS))).toMatch(problem);
  });
});

test("calibrate takes the class of each score, as a detector gives them", async () => {
  const { inputs, outputs } = await inspectModel(calibrated());
  const scoreOf = (index) => expect.closeTo(new Map(IDENTITY).get(index), 6);
  expect(calibrate(Float32Array.of(1, 0.2, 1), outputs[0], Float32Array.of(5, 1, 5))).toEqual([5, 1, 5].map(scoreOf));
  expect(calibrate([0.5], inputs[0])).toEqual([0.5]);
  expect(await failure("invalid-model", () => calibrate([1], outputs[0], [6]))).toMatch(/no line for the class 6/);
  expect(await failure("invalid-input", () => calibrate([1], outputs[0], [1, 2]))).toMatch(/2 classes for 1 scores/);
  expect(await failure("invalid-input", () => calibrate({ data: [1] }, outputs[0]))).toMatch(/array of numbers/);
  expect(await failure("invalid-input", () => calibrate([1], outputs))).toMatch(/one of a model's outputs/);
});

test("the command ranks as classify does, also where it prints stored integers", async () => {
  write({
    "model.tflite": calibrated({ minScore: 0.3125, type: { dtype: "uint8", scale: 1 / 255 } }),
    "stripped.tflite": calibrated({ sigmoids: null }),
    "photo.png": PNG.sync.write({ ...PIXELS, data: Buffer.from(PIXELS.data) }),
  });
  const { y } = (await json("run model.tflite photo.png --top 6 --raw")).outputs;
  expect(y).toMatchObject({ data: [0, 51, 102, 153, 204, 255], top: [classesOf(IDENTITY.slice(0, 5))] });
  expect((await cli("run model.tflite photo.png --min-score 0.6")).stdout).toMatch(/\]\n +0\.658 +#0 +a\n$/);
  expect(await refusal(4, "run stripped.tflite photo.png")).toMatch(/file is missing/);
});
