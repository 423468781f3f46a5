import { afterAll, describe, expect, test } from "@jest/globals";
import { mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { TensorlaneError } from "tensorlane";
import { classifyAudio, decodeAudio } from "tensorlane/audio";
import { fan, identity } from "../support/cli.js";
import { failure, withModel } from "../support/expectations.js";
import { imageNamed } from "../support/images.js";
import { seeded } from "../support/random.js";
import { largestError, SOUNDS, tone, wavOf } from "../support/sounds.js";
import { modelMetadata, NEGATE, Op, RUNNING_SUM, SUM, writeModel } from "../support/tflite.js";

const folder = mkdtempSync(join(tmpdir(), "tensorlane-audio-"));
afterAll(() => rmSync(folder, { recursive: true }));

const AT_1000 = { sampleRate: 1000 };

describe("decodeAudio", () => {
  const SAMPLES = [0, 0.5, -1, -0.25];
  const FILE = wavOf(SAMPLES, 1000);
  const path = join(folder, "sound.dat");
  writeFileSync(path, FILE);

  test.each(SOUNDS.wavs)("$name gives what libsndfile reads", async ({ file, rate, samples }) => {
    const decoded = await decodeAudio(file, { sampleRate: rate });
    expect(decoded).toHaveLength(samples.length);
    expect(largestError(decoded, samples)).toBe(0);
  });

  test.each(SOUNDS.resamplings)("from $rate to $wanted Hz it agrees with soxr", async (each) => {
    const decoded = await decodeAudio({ samples: each.samples, sampleRate: each.rate }, { sampleRate: each.wanted });
    expect(decoded).toHaveLength(Math.ceil((each.samples.length * each.wanted) / each.rate));
    expect(largestError(decoded, each.expected)).toBeLessThan(1e-4);
  });

  test.each([44100, 44101, 8000])("a long tone at %i Hz has no seam, and does not drift", async (rate) => {
    const decoded = await decodeAudio(wavOf(tone(3000, rate, 5 * rate), rate), { sampleRate: 16000 });
    expect(decoded).toHaveLength(80000);
    expect(largestError(decoded.subarray(100), tone(3000, 16000, 79900).subarray(100))).toBeLessThan(1e-4);
  });

  test.each([
    ["an ArrayBuffer", Uint8Array.from(FILE).buffer],
    ["part of a buffer", Buffer.concat([Buffer.alloc(3), FILE, Buffer.alloc(5, 1)]).subarray(3, -5)],
    ["a Blob", new Blob([FILE])],
    ["a path", path],
    ["a file URL", pathToFileURL(path)],
    ["doubles", { samples: Float64Array.from(SAMPLES), ...AT_1000 }],
    ["16-bit integers", { samples: Int16Array.of(0, 16384, -32768, -8192), ...AT_1000 }],
  ])("it reads %s", async (_name, source) => {
    expect([...(await decodeAudio(source, AT_1000))]).toEqual(SAMPLES);
  });

  test("samples are copied before it returns", async () => {
    const samples = Float32Array.from(SAMPLES);
    const decoding = decodeAudio({ samples, ...AT_1000 }, AT_1000);
    samples.fill(9);
    expect([...(await decoding)]).toEqual(SAMPLES);
  });

  const fileOf = (name) => [...SOUNDS.compressed, ...SOUNDS.unread].find((each) => each.name.startsWith(name)).file;

  test.each([
    [/is empty/, new Uint8Array()],
    [/no samples/, wavOf([], 1000)],
    [/no samples/, { samples: new Float32Array(), ...AT_1000 }],
    [/cut off: it has 14 of its 16 bytes/, FILE.subarray(0, -2)],
    [/cut off or damaged/, FILE.subarray(0, 30)],
    [/its rate is 1 Hz/, wavOf(SAMPLES, 1)],
    [/sample 1 is NaN/, wavOf([0, NaN], 1000)],
    [/sample 0 is Infinity/, wavOf([Infinity], 8000)],
    [/is MP3, and in Node only plain WAV/, fileOf("MP3")],
    [/is Ogg/, fileOf("OGG")],
    [/is FLAC/, fileOf("FLAC")],
    [/is AIFF/, fileOf("AIFF")],
    [/64-bit WAV/, fileOf("RF64")],
    [/encoded as IMA ADPCM/, fileOf("WAV")],
    [/^cat\.wav is an image, not a sound/, new File([imageNamed("PNG, RGB").file], "cat.wav")],
    [/is a model/, NEGATE],
    [/is an HTML page/, Buffer.from("\n<!DOCTYPE html>")],
    [/is text/, Buffer.from("\ufeffhello", "utf16le")],
    [/no known format/, Uint8Array.of(1, 2, 3)],
    [/not fetched from a URL/, "https://example.invalid/a.wav"],
    [/Pass \{ samples, sampleRate \}/, Float32Array.from(SAMPLES)],
    [/sampleRate must be/, { samples: Float32Array.from(SAMPLES) }],
    [/samples must be/, { samples: SAMPLES, ...AT_1000 }],
    [/must be a Blob.*not null/, null],
  ])("it refuses what %s", async (message, source) => {
    expect(await failure("invalid-input", () => decodeAudio(source, AT_1000))).toMatch(message);
  });

  test("a missing file, a missing rate and a wrong one have their codes", async () => {
    expect(await failure("fetch-failed", () => decodeAudio(`${path}2`, AT_1000))).toMatch(/dat2.*no such file/);
    expect(await failure("invalid-option", () => decodeAudio(FILE))).toMatch(/"sampleRate"/);
    expect(await failure("invalid-option", () => decodeAudio(FILE, { sampleRate: 16 }))).toMatch(/from 1000/);
  });

  test("a file or a result past the limit is refused", async () => {
    const huge = join(folder, "huge.wav");
    writeFileSync(huge, FILE);
    truncateSync(huge, 2 ** 30 + 1);
    expect(await failure("limit-exceeded", () => decodeAudio(huge, AT_1000))).toMatch(/1 GiB/);
    const long = { samples: new Int16Array(400_000), ...AT_1000 };
    expect(await failure("limit-exceeded", () => decodeAudio(long, { sampleRate: 768_000 }))).toMatch(/307200000/);
  });

  test("a damaged header gives finite samples or a coded error", async () => {
    const random = seeded(1);
    const pick = (count) => random.int(0, count - 1);
    const outcomes = new Set();
    for (let round = 0; round < 600; round++) {
      const { file } = SOUNDS.wavs[pick(SOUNDS.wavs.length)];
      const damaged = file.slice(0, pick(3) ? undefined : pick(file.length));
      for (let change = 0; change < 2; change++) damaged[pick(90)] = [0, 255, pick(256)][pick(3)];
      const outcome = await decodeAudio(damaged, { sampleRate: 8000 }).then(
        (samples) => samples.every(Number.isFinite),
        (error) => (error instanceof TensorlaneError ? error.code : error),
      );
      outcomes.add(outcome);
    }
    expect(outcomes).toEqual(new Set([true, "invalid-input"]));
  });

  test("a signal stops it part of the way", async () => {
    const sound = { samples: new Int16Array(30_000_000), sampleRate: 44100 };
    const decoding = decodeAudio(sound, { sampleRate: 16000, signal: AbortSignal.timeout(1) });
    await expect(decoding).rejects.toMatchObject({ name: "TimeoutError" });
  });
});

describe("classifyAudio", () => {
  /** With a model that gives its input back, the class `i` scores the window's sample `i`. */
  const THREE = identity({ shape: [1, 3] });
  const ANY = identity({ shape: [1, -1] });
  const SOUND = wavOf([1, 2, 3, 4, 5, 6, 7], 1000);
  const described = (audio, output = {}) =>
    identity({ shape: [1, 3] }, { metadata: modelMetadata("", { audio }, output) });

  const classify = (file, source, options, load = {}) =>
    withModel(file, load, (model) => classifyAudio(model, source, options));

  /** Each window as its milliseconds, and then its scores in the order of the classes. */
  const rowsOf = (windows) =>
    windows.map(({ start, end, classes }) => [
      1000 * start,
      1000 * end,
      classes.toSorted((a, b) => a.index - b.index).map(({ score }) => score),
    ]);

  // prettier-ignore
  test.each([
    ["windows follow one another", THREE, {}, [[0, 3, [1, 2, 3]], [3, 6, [4, 5, 6]], [6, 7, [7, 0, 0]]]],
    ["they overlap until one reaches the end", THREE, { hop: 0.002 }, [[0, 3, [1, 2, 3]], [2, 5, [3, 4, 5]], [4, 7, [5, 6, 7]]]],
    ["a hop between samples does not drift", THREE, { hop: 0.0014, top: 1 }, [[0, 3, [3]], [1, 4, [4]], [3, 6, [6]], [4, 7, [7]]]],
    ["none starts past the end", THREE, { hop: 0.007 }, [[0, 3, [1, 2, 3]]]],
    ["a short sound is padded", identity({ shape: [8] }), { top: 8 }, [[0, 7, [1, 2, 3, 4, 5, 6, 7, 0]]]],
    ["a free length takes the whole sound", ANY, { top: 2 }, [[0, 7, [6, 7]]]],
    ["or the window that is asked for", ANY, { window: 0.004 }, [[0, 4, [1, 2, 3, 4]], [4, 7, [5, 6, 7, 0]]]],
    ["a free batch is 1", identity({ shape: [-1, 7] }), { minScore: 6.5 }, [[0, 7, [7]]]],
  ])("%s", async (_name, file, options, expected) => {
    expect(rowsOf(await classify(file, SOUND, { ...AT_1000, ...options }))).toEqual(expected);
  });

  test("a hop of any length gives the first window", async () => {
    expect(rowsOf(await classify(THREE, SOUND, { ...AT_1000, hop: Number.MAX_VALUE }))).toEqual([[0, 3, [1, 2, 3]]]);
  });

  test("classes come best first, with their labels, also from a worker", async () => {
    const options = { ...AT_1000, top: 2, labels: ["a", "b", "c"] };
    const [first] = await classify(THREE, SOUND, options, { worker: true });
    const classes = [
      { index: 2, label: "c", score: 3 },
      { index: 1, label: "b", score: 2 },
    ];
    expect(first).toEqual({ start: 0, end: 0.003, classes });
  });

  test.each([
    [{ dtype: "int16" }, [16384, -32768, 32767]],
    [{ dtype: "float16" }, [0.5, -1, 1.5]],
    [{ dtype: "int8", scale: 0.25, zeroPoint: 3 }, [0.5, -1, 1.5]],
  ])("an input of %j gets its own form of the samples", async (type, expected) => {
    const windows = await classify(identity({ shape: [3], ...type }), wavOf([0.5, -1, 1.5], 1000), AT_1000);
    expect(rowsOf(windows)).toEqual([[0, 3, expected]]);
  });

  test("the metadata gives the rate and the threshold", async () => {
    const windows = await classify(described([2000, 1], { minScore: 0.5 }), wavOf(new Array(30).fill(0.1), 4000));
    expect(windows.map(({ end, classes }) => [2000 * end, classes])).toEqual([3, 6, 9, 12, 15].map((end) => [end, []]));
  });

  test("the option gives the rate of a bare array", async () => {
    const windows = await classify(described([2000, 1]), new Float32Array(12), { sampleRate: 4000 });
    expect(windows.map(({ end }) => end)).toEqual([0.0015, 0.003]);
  });

  const reshaped = (shape) =>
    writeModel({
      tensors: [
        { name: "x", shape: [6] },
        { name: "shape", dtype: "int32", shape: [shape.length], data: Int32Array.from(shape) },
        { name: "y", shape },
      ],
      inputs: [0],
      outputs: [2],
      operators: [{ op: Op.RESHAPE, inputs: [0, 1], outputs: [2] }],
    });

  test.each([
    [[2, 3], undefined, [2.5, 3.5, 4.5]],
    [[1, 3, 2], undefined, [3, 4]],
    [
      [1, 2, 3],
      ["a", "b"],
      [2, 5],
    ],
    [[1, 6, 1], ["a"], [3.5]],
    [[1, 6, 1], [..."abcdef"], [1, 2, 3, 4, 5, 6]],
  ])("the frames of %j are averaged, with the labels %j", async (shape, labels, expected) => {
    const [first] = rowsOf(await classify(reshaped(shape), SOUND, { ...AT_1000, labels, top: 6 }));
    expect(first).toEqual([0, 6, expected]);
  });

  test("a state carries through a sound, and neither comes from the caller nor reaches it", async () => {
    await withModel(RUNNING_SUM, {}, async (model) => {
      const add = async (value) => (await model.run({ data: Float32Array.of(value), shape: [1, 1, 1] })).y.data[0];
      await add(100);
      const options = { ...AT_1000, window: 0.001, labels: ["total"] };
      for (const windows of await Promise.all([1, 2].map(() => classifyAudio(model, SOUND, options)))) {
        expect(windows.map(({ classes }) => classes[0].score)).toEqual([1, 3, 6, 10, 15, 21, 28]);
      }
      expect(await add(1)).toBe(101);
    });
  });

  test("a signal stops it between windows, and the model goes on", async () => {
    await withModel(THREE, {}, async (model) => {
      const long = { samples: new Int16Array(2_900_000), ...AT_1000 };
      const classifying = classifyAudio(model, long, { ...AT_1000, signal: AbortSignal.timeout(300) });
      await expect(classifying).rejects.toMatchObject({ name: "TimeoutError" });
      expect(await classifyAudio(model, SOUND, AT_1000)).toHaveLength(3);
    });
  });

  const ENDLESS = { samples: new Int16Array(1_000_003), ...AT_1000 };

  test.each([
    ["invalid-option", /does not say which sample rate.*Pass sampleRate/, THREE, {}],
    ["invalid-option", /expects 2000 Hz, not 1000/, described([2000, 1]), AT_1000],
    ["invalid-model", /sample rate/, described([5, 1]), {}],
    ["invalid-input", /2 channels/, described([2000, 2]), {}],
    ["invalid-input", /rate of the samples is not known/, described([2000, 1]), {}, new Float32Array(3)],
    ["invalid-input", /float32\[2,2\].*spectrogram/, NEGATE, AT_1000],
    ["invalid-input", /int32\[3\]/, identity({ dtype: "int32", shape: [3] }), AT_1000],
    ["invalid-input", /one sound, but it takes "a", "b"/, SUM, AT_1000],
    ["invalid-option", /"output" must name the scores/, fan(["a", "b"], [3]), AT_1000],
    ["invalid-option", /2 labels for 3 classes/, THREE, { ...AT_1000, labels: ["a", "b"] }],
    ["invalid-option", /1 labels? for 6 classes/, reshaped([1, 6]), { ...AT_1000, labels: ["a"] }],
    ["invalid-option", /classes or frames/, reshaped([1, 6, 1]), AT_1000],
    ["invalid-option", /fixed at 0.003 s/, THREE, { ...AT_1000, window: 1 }],
    ["invalid-option", /needs a "window"/, ANY, { ...AT_1000, hop: 1 }],
    ["invalid-option", /less than a sample/, THREE, { ...AT_1000, hop: 1e-9 }],
    ["invalid-option", /seconds above 0/, THREE, { ...AT_1000, hop: 0 }],
    ["limit-exceeded", /A window has/, ANY, { ...AT_1000, window: 1e9 }],
    ["limit-exceeded", /1000001 windows/, THREE, { ...AT_1000, hop: 0.001 }, ENDLESS],
  ])("%s: %s", async (...[code, message, file, options, source = SOUND]) => {
    expect(await failure(code, () => classify(file, source, options))).toMatch(message);
  });
});
