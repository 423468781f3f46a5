// The command on real models. The corpus's .npy files were written by NumPy, from TensorFlow Lite's answers.
import { expect, test } from "@jest/globals";
import jpeg from "jpeg-js";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { PNG } from "pngjs";
import { classifyAudio } from "tensorlane/audio";
import { workspace } from "../support/cli.js";
import { corpusFolder, corpusModel, importChecker, readCorpusFile } from "../support/corpus.js";
import { withModel } from "../support/expectations.js";
import { tone, wavOf } from "../support/sounds.js";

const { checkModel, readTensors } = await importChecker();
const { folder, write, cli, json } = workspace();

const stepOf = (name) => corpusModel(name).cases[0].steps[0];
const inputOf = async (name) => Object.values(await readTensors(stepOf(name).inputs, readCorpusFile))[0];

test.each([
  ["photo.jpg", (image) => jpeg.encode(image, 90).data],
  ["PHOTO.PNG", (image) => PNG.sync.write(image)],
])("the bird classifier names the macaw in %s", async (file, encode) => {
  const { data: rgb } = await inputOf("mobilenet_v2_inat_bird_quant");
  const data = Buffer.alloc(224 * 224 * 4).map((_zero, at) => (at % 4 === 3 ? 255 : rgb[at - (at >> 2)]));
  write({ [file]: encode({ width: 224, height: 224, data }) });
  const { status, stdout, stderr } = await cli(["run", corpusModel("mobilenet_v2_inat_bird_quant").path, file]);
  expect([status, stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(/^prediction {2}float32\[1,965\]\n +0\.\d+ +#923 +Ara macao.*\n( +[\d.]+ +#\d+ +\w.*\n){4}$/);
});

test("YAMNet hears a sine wave in a WAV file of another rate", async () => {
  const samples = Int16Array.from({ length: 44100 }, (_item, at) => 16000 * Math.sin((2 * Math.PI * 440 * at) / 44100));
  // One second of 16-bit mono at 44100 Hz.
  const header = "52494646ac58010057415645666d7420100000000100010044ac000088580100020010006461746188580100";
  write({ "TONE.WAV": Buffer.concat([Buffer.from(header, "hex"), Buffer.from(samples.buffer)]) });
  const { outputs } = await json(["run", corpusModel("yamnet").path, "TONE.WAV", "--sample-rate", "16000"]);
  expect(Object.values(outputs)[0].top[0].map(({ label }) => label)).toContain("Sine wave");
});

test("YAMNet's windows are those of classifyAudio", async () => {
  const { path } = corpusModel("yamnet");
  const file = wavOf([...new Float32Array(22050), ...tone(440, 22050, 50000)], 22050);
  write({ "late.wav": file });
  const { windows, classes } = await json(["run", path, "late.wav"]);
  expect(windows).toEqual(await withModel(path, {}, (model) => classifyAudio(model, file)));
  expect([windows.length, windows[0].classes[0].label]).toEqual([4, "Silence"]);
  expect(classes.map(({ label }) => label)).toContain("Sine wave");
});

test("SSD and DeepLab find the person in a portrait", async () => {
  const photo = fileURLToPath(new URL("../../examples/cutout/astronaut.jpg", import.meta.url));
  const { stdout } = await cli(["run", corpusModel("ssd_mobilenet_v1_coco_quant").path, photo]);
  expect(stdout).toMatch(/^score .*\n0\.\d+ +#0 +person( +\d+){4}\n/);
  const { classes } = await json(["segment", corpusModel("deeplabv3_mnv2_dm05_quant").path, photo, "--save", "m.png"]);
  const { data, palette } = PNG.sync.read(await readFile(join(folder, "m.png")));
  const colourAt = (x, y) => [...data.subarray(4 * (512 * y + x)).subarray(0, 4)];
  // Pascal VOC's class 15 is "person".
  expect([colourAt(225, 120), colourAt(507, 5)]).toEqual([palette[15], palette[0]]);
  expect(classes.slice(0, 2).map(({ index }) => index)).toContain(15);
});

test.each([
  "hello_world_int8",
  "gen_two_signatures",
  "gen_cnn_dynamic_batch",
  "gen_mobilenet_v3_small_16x8",
  "mobilenet_v2_pytorch_nchw_int8",
  "ssd_mobilenet_v1_coco_quant",
  "text_classifier_regex",
  "yamnet",
])("%s gives the expected .npy files", async (name) => {
  const entry = corpusModel(name);
  for (const { signature, steps } of entry.cases) {
    const [step] = steps;
    const inputs = Object.entries(step.inputs).map(([input, path]) => `${input}=${join(corpusFolder, path)}`);
    const flags = ["--raw", "--save", name, ...(signature === null ? [] : ["--signature", signature])];
    const { outputs } = await json(["run", entry.path, ...inputs, ...flags]);
    const files = Object.fromEntries(Object.entries(outputs).map(([output, { file }]) => [output, join(folder, file)]));
    const load = () => ({ run: () => readTensors(files, readFile), dispose() {} });
    const verdict = await checkModel(
      { ...entry, cases: [{ signature, steps: [step] }] },
      { load, read: readCorpusFile },
    );
    expect(verdict).toEqual({ name, status: "pass" });
    for (const [output, { file }] of Object.entries(step.outputs)) {
      const [saved, expected] = await Promise.all([readFile(files[output]), readCorpusFile(file)]);
      expect(saved.toString("latin1", 0, 128)).toBe(expected.toString("latin1", 0, 128));
    }
  }
});

test("strings go in and out as JSON", async () => {
  const { inputs, outputs } = stepOf("gather_string");
  const files = Object.entries(inputs).map(([input, path]) => `${input}=${join(corpusFolder, path)}`);
  const expected = await readTensors({ output: outputs.output.file }, readCorpusFile);
  expect((await json(["run", corpusModel("gather_string").path, ...files])).outputs).toEqual(expected);
});

test("inspect names the operator that keeps a model from running", async () => {
  const { status, stdout } = await cli(["inspect", corpusModel("posenet_decoder").path]);
  expect(status).toBe(5);
  expect(stdout).toMatch(/PosenetDecoderOp +1 +not supported/);
});

test.each(["person_detect", "gen_lstm_while"])("bench and diagnose generate inputs for %s", async (name) => {
  const { path } = corpusModel(name);
  expect(await json(["bench", path, "--runs", "2", "--warmup", "0"])).toMatchObject({ runs: 2 });
  expect((await json(["diagnose", path])).backends).toMatchObject([{ backend: "wasm", firstDeparture: null }]);
});
