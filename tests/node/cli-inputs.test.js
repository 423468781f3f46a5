// What the command makes of input files. The models give their input back.
import { describe, expect, test } from "@jest/globals";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { PNG } from "pngjs";
import { identity, workspace } from "../support/cli.js";
import { imageNamed, largestDifference } from "../support/images.js";
import { modelMetadata, NEGATE } from "../support/tflite.js";

const { folder, write, cli, json, refusal } = workspace();

let commands = 0;

/** Each command has its own files, so that tests can run at once. The extension is of no format, as that comes from the bytes. */
function commandFor(tensor, content, flags = "", rest = {}) {
  const [model, input] = [`MODEL${++commands}.TFLITE`, `INPUT${commands}.DAT`];
  write({ [model]: identity(tensor, rest), [input]: content });
  return `run ${model} ${input} ${flags}`.trim();
}

const read = async (...args) => (await json(commandFor(...args))).outputs.y;
const valuesOf = async (...args) => (await read(...args)).data;
const refused = (...args) => refusal(6, commandFor(...args));
const warningOf = async (...args) => (await cli(commandFor(...args))).stderr;

const largestError = (actual, expected) => {
  expect(actual).toHaveLength(expected.length);
  return Math.max(...actual.map((value, index) => Math.abs(value - expected[index])));
};

const MATRIX = { shape: [2, 3] };
const QUANTIZED = { dtype: "int8", shape: [3], scale: 0.5, zeroPoint: -10 };

test.concurrent.each([
  ["", /is empty/],
  ["a,b\n1,2", /is not an image, a \.npy file/],
  [NEGATE, /is a model/],
  ["PK\x03\x04", /\.npz/],
  [gzipSync("[1]"), /gzip/],
  ["version https://git-lfs.github.com/spec/v1", /git lfs pull/],
])("another kind of file is named (%#)", async (content, message) => {
  expect(await refused(MATRIX, content)).toMatch(message);
});

describe("JSON", () => {
  const NESTED = "[[1, 2, 3],\r\n [4, 5, 6]]\r\n";

  test.concurrent.each([
    ["nested", NESTED],
    ["flat", "[1, 2, 3, 4, 5, 6]"],
    ["with a batch of one", `[${NESTED}]`],
    ["as an object", '{ "dtype": "int32", "shape": [2, 3], "data": [1, 2, 3, 4, 5, 6] }'],
    ["with a BOM", `\ufeff${NESTED}`],
    ["in UTF-16LE", Buffer.from(`\ufeff${NESTED}`, "utf16le")],
    ["in UTF-16BE", Buffer.from(`\ufeff${NESTED}`, "utf16le").swap16()],
  ])("%s", async (_name, content) => {
    expect(await read(MATRIX, content)).toEqual({ dtype: "float32", shape: [2, 3], data: [1, 2, 3, 4, 5, 6] });
  });

  test.concurrent.each([
    ["float32", ["NaN", "-Infinity", 0.1], ["NaN", "-Infinity", Math.fround(0.1)]],
    // As numpy.float16 rounds them.
    ["float16", [0.1, 2049, 2051, 65519, -6e-8], [0.0999755859375, 2048, 2052, 65504, -(2 ** -24)]],
    ["int64", ["-9223372036854775808", 5], ["-9223372036854775808", 5]],
    ["bool", [true, false], [1, 0]],
    ["string", ["12", "", "é😀"], ["12", "", "é😀"]],
  ])("%s", async (dtype, given, expected) => {
    expect(await valuesOf({ dtype, shape: [given.length] }, JSON.stringify(given))).toEqual(expected);
  });

  test.concurrent.each([
    [MATRIX, "[[1, 2], [3, 4], [5, 6]]", /shape \[3,2\].*float32\[2,3\]/],
    [MATRIX, "[[1, 2, 3], [4, 5]]", /ragged/],
    [MATRIX, "[1, 2,", /not valid JSON/],
    [MATRIX, '{ "x": [1] }', /without "data"/],
    [MATRIX, '{ "shape": [2, 3], "data": [1] }', /needs 6/],
    [{ shape: [2] }, "[1, null]", /null at element 1/],
    [{ shape: [2] }, '[1, "a"]', /not a number/],
    [{ shape: [1] }, "[1e39]", /too large/],
    [{ dtype: "int32", shape: [1] }, "[1.5]", /not a whole number/],
    [{ dtype: "uint8", shape: [1] }, "[256]", /not from 0 to 255/],
    [{ dtype: "int64", shape: [1] }, "[9007199254740993]", /Write it as a string/],
    [{ dtype: "string", shape: [1] }, "[1]", /has the number 1/],
  ])("%j refuses %s", async (tensor, content, message) => {
    expect(await refused(tensor, content)).toMatch(message);
  });

  test("real values are quantized, and stored ones are kept", async () => {
    expect(await valuesOf(QUANTIZED, "[-1.5, 0, 2.1]", "--raw")).toEqual([-13, -10, -6]);
    expect(await valuesOf(QUANTIZED, '{ "dtype": "int8", "data": [-13, -10, -6] }')).toEqual([-1.5, 0, 2]);
    expect(await warningOf(QUANTIZED, "[1, 2, 3]")).toMatch(/whole numbers are taken as real values/);
    expect(await warningOf(QUANTIZED, "[0.5, 0, 900]")).toMatch(/1 of 3 values are clipped.*-59 to 68.5/);
  });
});

describe(".npy", () => {
  /** As NumPy's description of the format has it. The elements are in hexadecimal. */
  function npy(descr, shape, body, { order = "False", version = 1 } = {}) {
    const header = `{'descr': ${descr}, 'fortran_order': ${order}, 'shape': (${shape}), }\n`;
    const length = Buffer.alloc(version === 1 ? 2 : 4);
    length.writeUInt16LE(header.length);
    const start = Buffer.from([0x93, ...Buffer.from("NUMPY"), version, 0]);
    return Buffer.concat([start, length, Buffer.from(header), Buffer.from(body.replaceAll(" ", ""), "hex")]);
  }

  test.concurrent.each([
    ["<f4", "0000c03f 000000c0", [1.5, -2]],
    [">f4", "3fc00000 c0000000", [1.5, -2]],
    ["<f8", "000000000000f83f 00000000000000c0", [1.5, -2]],
    ["<f2", "003e 00c0", [1.5, -2]],
    [">i2", "0102 fffe", [258, -2]],
    ["<i8", "0201000000000000 feffffffffffffff", [258, -2]],
    ["|u1", "ff 02", [255, 2]],
    ["|b1", "01 00", [1, 0]],
  ])("%s", async (descr, body, expected) => {
    expect(await valuesOf({ shape: [1, -1] }, npy(`'${descr}'`, "2,", body))).toEqual(expected);
  });

  test.concurrent.each([1, 2, 3])("Fortran order, in version %i", async (version) => {
    const file = npy("'|u1'", "2, 3, 2", "00 06 02 08 04 0a 01 07 03 09 05 0b", { order: "True", version });
    expect(await valuesOf({ shape: [2, 3, 2] }, file)).toEqual([...Array(12).keys()]);
  });

  test("strings, in and out", async () => {
    const [strings, body] = [{ dtype: "string", shape: [2] }, "e9000000 00f60100 61000000 00000000"];
    expect(await valuesOf(strings, npy("'<U2'", "2,", body))).toEqual(["é😀", "a"]);
    expect(await valuesOf(strings, npy("'|S2'", "2,", "c3a9 6100"))).toEqual(["é", "a"]);
    await read(strings, '["é😀", "a"]', "--save .");
    const saved = readFileSync(join(folder, "y.npy"));
    expect(saved.toString("latin1")).toContain("{'descr': '<U2', 'fortran_order': False, 'shape': (2,), }");
    expect(saved.toString("hex", 128)).toBe(body.replaceAll(" ", ""));
  });

  test.concurrent.each([
    [npy("'|i1'", "3,", "0102"), /cut off.*needs 3 bytes/],
    [npy("'|i1'", "3,", "01020304"), /goes on after/],
    [npy("'|i1'", "3,", "").subarray(0, 20), /cut off within its header/],
    [npy("'|O'", "3,", ""), /pickled/],
    [npy("[('a', '<f4')]", "3,", ""), /structured/],
    [npy("'<M8[s]'", "3,", ""), /NumPy's type "<M8\[s\]"/],
    [npy("'|u1'", "3,", "010203"), /holds uint8.*Save stored values as int8/],
  ])("a wrong one is refused (%#)", async (file, message) => {
    expect(await refused(QUANTIZED, file)).toMatch(message);
  });
});

describe("WAV", () => {
  const SCRIPT = `
import io, json, sys, wave
samples, rate, width, channels = json.load(sys.stdin)
file = io.BytesIO()
with wave.open(file, "wb") as sound:
    sound.setparams((channels, width, rate, 0, "NONE", ""))
    for sample in samples:
        value = round(sample * 2 ** (8 * width - 1))
        sound.writeframesraw(bytes([value + 128]) if width == 1 else value.to_bytes(width, sys.byteorder, signed=True))
sys.stdout.buffer.write(file.getvalue())`;

  /** Written by Python's wave module. */
  const wav = (samples, { rate = 16000, width = 2, channels = 1 } = {}) =>
    execFileSync("python3", ["-c", SCRIPT], { input: JSON.stringify([samples, rate, width, channels]) });

  function patched(file, offset, hex) {
    const copy = Buffer.from(file);
    copy.write(hex, offset, "hex");
    return copy;
  }

  const SAMPLES = [0, 0.5, -1, -0.25];
  const ROW = { shape: [1, 4] };
  const PLAIN = wav(SAMPLES);

  test.concurrent.each([
    ...[1, 2, 3, 4].map((width) => [`${8 * width} bits`, wav(SAMPLES, { width })]),
    ["stereo", wav([0.5, -0.5, 0.25, 0.75, -1, -1, 0, -0.5], { channels: 2 })],
    ["floats", patched(patched(wav(SAMPLES, { width: 4 }), 20, "03"), 44, "000000000000003f000080bf000080be")],
    ["an odd chunk", Buffer.concat([PLAIN.subarray(0, 36), Buffer.from("LIST\x01\0\0\0a\0"), PLAIN.subarray(36)])],
    ["the open length of a pipe", patched(PLAIN, 40, "ffffffff")],
  ])("with %s", async (_name, file) => {
    expect(await valuesOf(ROW, file)).toEqual(SAMPLES);
  });

  test("an int16 input gets PCM values", async () => {
    expect(await valuesOf({ dtype: "int16", shape: [4] }, PLAIN)).toEqual([0, 16384, -32768, -8192]);
  });

  const LONG = wav([0.125, 0.25, 0.375, 0.5, 0.625], { rate: 1000 });
  const PAIR = { shape: [1, 2] };
  const AT_1000 = { metadata: modelMetadata("", { audio: [1000, 1] }, {}) };

  test("a short sound is padded, with a warning", async () => {
    expect(await valuesOf({ shape: [6] }, PLAIN)).toEqual([...SAMPLES, 0, 0]);
    expect(await warningOf({ shape: [6] }, PLAIN)).toMatch(/4 of the 6 samples/);
  });

  test("a long one is run whole, at the metadata's rate", async () => {
    expect(await json(commandFor(PAIR, LONG, "", AT_1000))).toEqual({
      outputs: { y: { dtype: "float32", shape: [3, 1, 2], data: [0.125, 0.25, 0.375, 0.5, 0.625, 0] } },
      windows: [
        { start: 0, end: 0.002 },
        { start: 0.002, end: 0.004 },
        { start: 0.004, end: 0.005 },
      ],
    });
  });

  test.concurrent.each([
    [PAIR, "--offset 0.001 --duration 0.002", [1, 2], [0.25, 0.375]],
    [PAIR, "--hop 0.003", [2, 1, 2], [0.125, 0.25, 0.5, 0.625]],
    [{ shape: [-1] }, "--window 0.003", [2, 3], [0.125, 0.25, 0.375, 0.5, 0.625, 0]],
  ])("%j with %s", async (tensor, flags, shape, data) => {
    expect(await read(tensor, LONG, flags, AT_1000)).toMatchObject({ shape, data });
  });

  test("classes are ranked in each window, and by their mean over time", async () => {
    const command = commandFor(PAIR, LONG, "--top 1 --offset 0.002", AT_1000);
    expect(await json(command)).toMatchObject({
      windows: [
        { start: 0.002, end: 0.004, classes: [{ index: 1, score: 0.5 }] },
        { start: 0.004, end: 0.005, classes: [{ index: 0, score: 0.625 }] },
      ],
      classes: [{ index: 0, score: expect.closeTo((2 * 0.375 + 0.625) / 3) }],
    });
    expect((await cli(command)).stdout).toBe(
      "Windows\n  0.002 s  #1 0.5\n  0.004 s  #0 0.625\nMean of 0.002 s to 0.005 s\n  0.4583  #0\n",
    );
  });

  test("bench takes one window, with a warning", async () => {
    const command = commandFor(PAIR, LONG, "--runs 1 --warmup 0", AT_1000).replace("run", "bench");
    expect((await cli(command)).stderr).toMatch(/only 0 s to 0.002 s is used/);
  });

  test.concurrent.each([
    [LONG, "--sample-rate 2000", /expects 1000 Hz, not 2000/],
    [LONG, "--hop 0", /--hop must be above 0/],
    [LONG, "--offset 1", /past its end/],
    [LONG, "--range 0,1", /applies to an image/],
    ["[1, 2]", "--hop 1", /applies to a WAV file/],
  ])("a flag that does not suit is refused (%#)", async (file, flags, message) => {
    expect(await refusal(2, commandFor(PAIR, file, flags, AT_1000))).toMatch(message);
  });

  const sine = (hertz, rate, index) => 0.4 * Math.sin((2 * Math.PI * hertz * index) / rate);

  test.concurrent.each([
    [44100, 11000],
    [8000, 0],
  ])("resampling from %i Hz keeps a tone, and drops one that would alias", async (rate, high) => {
    const sound = Array.from({ length: rate / 10 }, (_item, at) => sine(1000, rate, at) + sine(high, rate, at));
    const data = await valuesOf({ shape: [1, -1] }, wav(sound, { rate }), "--sample-rate 16000");
    const expected = Array.from({ length: 1600 }, (_item, at) => sine(1000, 16000, at));
    expect(largestError(data.slice(100, -100), expected.slice(100, -100))).toBeLessThan(2e-4);
  });

  test("a rate in the metadata that no sound has is the model's fault", async () => {
    const metadata = modelMetadata("", { audio: [5, 1] }, {});
    expect(await refusal(4, commandFor(ROW, PLAIN, "", { metadata }))).toMatch(/rate in the model's metadata/);
  });

  test("a rate is not guessed", async () => {
    expect(await refusal(2, commandFor(ROW, wav(SAMPLES, { rate: 44100 })))).toMatch(/44100 Hz.*--sample-rate/);
  });

  test.concurrent.each([
    [ROW, PLAIN.subarray(0, -2), /cut off: it has 6 of its 8 bytes/],
    [ROW, PLAIN.subarray(0, 30), /cut off or damaged/],
    [ROW, "ID3\x04", /"INPUT\d+\.DAT" is MP3/],
    [ROW, wav([]), /no samples/],
    [ROW, patched(PLAIN, 20, "11"), /IMA ADPCM/],
    [ROW, patched(PLAIN, 22, "00"), /damaged header/],
    [{ shape: [1, 2, 2] }, PLAIN, /spectrogram/],
  ])("a wrong one is refused (%#)", async (tensor, file, message) => {
    expect(await refused(tensor, file)).toMatch(message);
  });
});

describe("images", () => {
  const pixels = { width: 1, height: 2, data: Buffer.from([255, 0, 51, 255, 0, 102, 204, 255]) };
  const FILE = PNG.sync.write(pixels);
  const IMAGE = { shape: [1, 2, 1, 3] };
  const metadata = modelMetadata("", { mean: [51], std: [102] }, {});

  test.concurrent.each([
    [{ ...IMAGE, dtype: "uint8" }, "", {}, [255, 0, 51, 0, 102, 204]],
    [IMAGE, "--range -1,1", {}, [1, -1, -0.6, -1, -0.2, 0.6]],
    [IMAGE, "--mean 0,2,1 --std 5", {}, [51, -0.4, 10, 0, 20, 40.6]],
    [IMAGE, "", { metadata }, [2, -0.5, 0, -0.5, 0.5, 1.5]],
    [{ shape: [1, 3, 2, 1] }, "--range 0,255 --layout nchw", {}, [255, 0, 0, 102, 51, 204]],
    [
      { dtype: "uint8", shape: [1, 2, 3, 3] },
      "--fit letterbox --background 7",
      {},
      [7, 7, 7, 255, 0, 51, 7, 7, 7, 7, 7, 7, 0, 102, 204, 7, 7, 7],
    ],
  ])("a PNG for %j with '%s'", async (tensor, flags, rest, expected) => {
    expect(largestError(await valuesOf(tensor, FILE, flags, rest), expected)).toBeLessThan(1e-5);
  });

  test.concurrent.each(["JPEG, orientation 6", "WebP, lossless", "GIF", "BMP"])(
    "%s, from the standard input",
    async (name) => {
      const { file, width, height, rgb, tolerance } = imageNamed(name);
      write({ [`${name}.tflite`]: identity({ dtype: "uint8", shape: [1, height, width, 3] }) });
      const { outputs } = await json(["run", `${name}.tflite`, "-"], file);
      expect(largestDifference(outputs.y.data, rgb)).toBeLessThanOrEqual(tolerance);
    },
  );

  test("normalization and layout are not guessed", async () => {
    expect(await refusal(2, commandFor({ shape: [1, 3, 2, 3] }, FILE, "--range 0,1"))).toContain("--layout nchw");
    expect(await refusal(2, commandFor(IMAGE, FILE))).toMatch(/does not say how to normalize.*--range 0,1/s);
    expect(await refusal(2, commandFor(IMAGE, FILE, "--mean 1"))).toMatch(/--mean and --std go together/);
  });

  test("one that cannot be decoded is named", async () => {
    expect(await refused(IMAGE, FILE.subarray(0, 45), "--range 0,1")).toMatch(/"INPUT\d+\.DAT".*PNG/);
    expect(await refused(IMAGE, "RIFF\0\0\0\0WEBPVP8 ", "--range 0,1")).toMatch(/"INPUT\d+\.DAT".*WebP/);
  });
});
