// The command on detectors and segmenters, and on many files.
import { describe, expect, test } from "@jest/globals";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { PNG } from "pngjs";
import { identity, workspace } from "../support/cli.js";
import { plantedOnnx } from "../support/planted.js";
import { NEGATE, Op, RUNNING_SUM, writeModel } from "../support/tflite.js";

const { folder, write, cli, json, refusal } = workspace();
const read = (path) => readFileSync(join(folder, path));
const filesIn = (path) => readdirSync(join(folder, path), { recursive: true }).sort();

function writeTree(files) {
  for (const path of Object.keys(files)) mkdirSync(join(folder, dirname(path)), { recursive: true });
  write(files);
}

const [RED, GREEN, BLUE] = [0, 1, 2].map((channel) => [0, 0, 0, 255].with(channel, 255));
const png = (width, pixels) =>
  PNG.sync.write({ width, height: pixels.length / width, data: Buffer.from(pixels.flat()) });
const FLAG = png(4, [RED, RED, GREEN, BLUE, RED, RED, GREEN, GREEN]);
const BLUES = png(4, Array(8).fill(BLUE));

/** It has the outputs of TFLite's post-processing operator, and finds the same two boxes in any image. */
const FINDINGS = [
  ["boxes", [1, 2, 4], [0, 0.25, 0.5, 1, 0.5, 0, 1, 0.5]],
  ["classes", [1, 2], [1, 0]],
  ["scores", [1, 2], [0.75, 0.25]],
  ["count", [1], [2]],
];
const DETECTOR = writeModel({
  tensors: [
    { name: "image", dtype: "uint8", shape: [1, 8, 8, 3] },
    ...FINDINGS.map(([name, shape]) => ({ name, shape })),
    ...FINDINGS.map(([name, shape, data]) => ({ name: `${name} stored`, shape, data: Float32Array.from(data) })),
  ],
  inputs: [0],
  outputs: [1, 2, 3, 4],
  operators: FINDINGS.map((_finding, index) => ({ op: Op.RELU, inputs: [5 + index], outputs: [1 + index] })),
});

write({
  "detector.tflite": DETECTOR,
  // A pixel's class is its brightest channel.
  "colours.tflite": identity({ shape: [1, 2, 4, 3] }),
  "negate.tflite": NEGATE,
  "total.tflite": RUNNING_SUM,
  "flag.png": FLAG,
  "pets.txt": "cat\ndog\n",
  "one.json": "[1]",
});

describe("a detector", () => {
  const DOG = { index: 1, label: "dog", score: 0.75, box: { x: 1, y: 0, width: 3, height: 1 } };
  const CAT = { index: 0, label: "cat", score: 0.25, box: { x: 0, y: 1, width: 2, height: 1 } };

  test.each(["detect", "run"])("gets boxes and labels from %s", async (name) => {
    const command = `${name} detector.tflite flag.png --labels pets.txt`;
    expect((await cli(command)).stdout).toBe(
      "score  class       x  y  width  height\n0.75   #1     dog  1  0  3      1\n",
    );
    expect((await json(`${command} --min-score 0.1`)).detections).toEqual([DOG, CAT]);
  });

  test("still gives run its outputs, and only those with --raw", async () => {
    expect((await json("run detector.tflite flag.png")).outputs.scores.data).toEqual([0.75, 0.25]);
    expect(Object.keys(await json("run detector.tflite flag.png --raw"))).toEqual(["outputs"]);
  });

  test("needs no more flags from run than from detect, until its outputs are asked for", async () => {
    // One box among the 21 cells of a YOLOv8 at 32 x 32, where the image lies under a bar of 8 pixels.
    const data = new Float32Array(6 * 21).map((_zero, at) => (at % 21 ? 0 : [16, 16, 16, 16, 0, 0.5][at / 21]));
    const exported = { stride: 32, task: "detect", imgsz: "[32, 32]", names: "{0: 'cat', 1: 'dog'}" };
    write({ "yolo.onnx": plantedOnnx([1, 3, 32, 32], [{ name: "output0", shape: [1, 6, 21], data }], exported) });
    expect((await cli("run yolo.onnx flag.png")).stdout).toMatch(/\n0\.5 +#1 +dog +1 +0 +2 +2\n$/);
    expect(await refusal(2, "run yolo.onnx flag.png --save tables")).toMatch(/--range 0,1/);
  });

  test.each(["detect", "run"])("has labels that lack a class refused by %s", async (name) => {
    write({ "cat.txt": "cat" });
    expect(await refusal(2, `${name} detector.tflite flag.png --labels cat.txt`)).toMatch(/class 1, but there are 1/);
  });

  test("takes further options from a file, after the flags", async () => {
    write({ "options.json": '\ufeff{ "boxOrder": "xy", "threshold": 0.1, "top": 2 }', "wrong.json": '{ "tpo": 1 }' });
    const { detections } = await json("detect detector.tflite flag.png --options options.json --top 1");
    expect(detections.map(({ box }) => box)).toEqual([{ x: 0, y: 0.5, width: 2, height: 1.5 }]);
    expect(await refusal(2, "detect detector.tflite flag.png --options wrong.json")).toMatch(/no option "tpo"/);
    expect(await refusal(2, "detect detector.tflite flag.png --options pets.txt")).toMatch(/not valid JSON/);
  });
});

describe("a segmenter", () => {
  const SEGMENT = "segment colours.tflite --range 0,1";

  test("gets its classes counted, and its mask saved with a colour for each", async () => {
    write({ "rgb.txt": "red\ngreen\nblue" });
    const command = `${SEGMENT} flag.png --labels rgb.txt --save MASK.PNG`;
    expect((await cli(command)).stdout).toBe(
      "4 x 2 pixels  -> MASK.PNG\n  50%    #0  red\n  37.5%  #1  green\n  12.5%  #2  blue\n",
    );
    expect((await json(command)).classes[1]).toEqual({ index: 1, label: "green", pixels: 3 });
    const { data, palette, width, height } = PNG.sync.read(read("MASK.PNG"));
    expect([width, height, new Set(palette.map(String)).size]).toEqual([4, 2, 256]);
    const colours = [...new Uint32Array(Uint8Array.from(data).buffer)];
    const [black, white] = [0xff000000, 0xffffffff];
    expect(colours).toEqual([black, black, white, colours[3], black, black, white, white]);
    expect(new Set(colours).size).toBe(3);
  });

  test("never saves a mask over an image, nor over another's mask", async () => {
    writeTree({ "same/a.png": FLAG, "same/A.gif": BLUES, "same/a.mask.png": FLAG });
    symlinkSync("flag.png", join(folder, "link.png"));
    expect(await refusal(2, `${SEGMENT} flag.png --save link.png`)).toMatch(/would replace the image/);
    expect(await refusal(2, `${SEGMENT} same --save all.png`)).toMatch(/must name a folder/);
    const { files } = await json(`${SEGMENT} same/a.png same/a.mask.png same/A.gif --save same`);
    expect(files.map(({ file }) => file)).toEqual(["a-2", "a.mask", "A-3"].map((stem) => `same/${stem}.mask.png`));
    expect([read("flag.png"), read("same/a.mask.png")]).toEqual([FLAG, FLAG]);
  });

  test("names each mask after its image, in any script and at any length", async () => {
    const kept = ["IMG 2024.01.05 (1)", "_DSC1", "कि", "की", `${"f".repeat(64)}1`, `${"f".repeat(64)}2`, "x", "x-2"];
    const names = [...kept.map((stem) => `${stem}.png`), "x.gif", `${"猫".repeat(83)}.png`];
    writeTree(Object.fromEntries(names.map((name) => [`named/${name}`, FLAG])));
    const paths = names.map((name) => `named/${name}`);
    // This one is numbered before x-2.png has its turn.
    const { files } = await json([...SEGMENT.split(" "), "named/x.png", ...paths, "--save", "masks"]);
    const stems = ["x", ...kept.with(6, "x-3"), "x-4", "猫".repeat(76)];
    expect(files.map(({ file }) => file)).toEqual(stems.map((stem) => `masks/${stem}.mask.png`));
  });

  test("leaves out its own results within a folder", async () => {
    writeTree({ "twice/a.png": FLAG });
    for (let round = 0; round < 2; round++) await json(`${SEGMENT} twice --save twice/masks`);
    expect(filesIn("twice")).toEqual(["a.png", "masks", "masks/a.mask.png"]);
  });
});

describe("many files", () => {
  writeTree({
    "photos/b.PNG": FLAG,
    "photos/cut.png": FLAG.subarray(0, 45),
    "photos/deep/a.png": BLUES,
    "photos/labels.json": "{}",
    "photos/.hidden.png": "",
    "arrays/x.json": "[1, 2, 3, 4]",
    "arrays/deep/x.json": "[5, 6, 7, 8]",
    "empty/notes.txt": "none",
  });
  symlinkSync("..", join(folder, "photos/deep/loop"));

  test.each(["run colours.tflite --range 0,1", "segment colours.tflite --range 0,1", "detect detector.tflite"])(
    "%s reports the bad ones and goes on",
    async (command) => {
      const { status, stdout, stderr } = await cli(`${command} photos absent.png flag.png --json`);
      const { files, failed } = JSON.parse(stdout);
      expect(files.map(({ input, error }) => [input, error?.code])).toEqual([
        ["photos/b.PNG", undefined],
        ["photos/cut.png", "invalid-input"],
        ["photos/deep/a.png", undefined],
        ["absent.png", "fetch-failed"],
        ["flag.png", undefined],
      ]);
      expect(files[4]).toEqual({ input: "flag.png", ...(await json(`${command} flag.png`)) });
      expect([status, failed]).toEqual([6, 2]);
      expect(stderr).toMatch(/^warning: 1 file.*\nerror.*"photos\/cut\.png".*\nerror.*"absent\.png".*\n$/);
    },
  );

  test("a folder that is empty or cannot be read does not stop the rest", async () => {
    writeTree({ "latin/a.png": FLAG, "latin/z.png": FLAG });
    mkdirSync(Buffer.concat([Buffer.from(join(folder, "latin/caf")), Buffer.of(0xe9)]));
    const { status, stdout } = await cli("detect detector.tflite empty latin --json");
    expect(JSON.parse(stdout).files.map(({ input, error }) => [input, error?.message])).toEqual([
      ["empty", 'The folder "empty" has no images'],
      ["latin/a.png", undefined],
      ["latin/caf\ufffd", expect.stringMatching(/name is not UTF-8/)],
      ["latin/z.png", undefined],
    ]);
    expect(status).toBe(6);
  });

  test("no name leads out of the folder of results", async () => {
    write({ "...json": "[1, 2, 3, 4]", "..json": "[1, 2, 3, 4]" });
    const { files } = await json("run negate.tflite ...json ..json --save dots");
    expect(files.map(({ outputs }) => outputs.y.file)).toEqual(["dots/__/y.npy", "dots/_/y.npy"]);
  });

  test("each result is printed under its path, and a state does not pass to the next", async () => {
    const lines = "one.json\n  y  float32[1,1,1]\n    [1]\n";
    expect(await cli("run total.tflite one.json one.json")).toEqual({ status: 0, stdout: lines + lines, stderr: "" });
  });

  test("each gets a folder of outputs, and no input is replaced", async () => {
    const { files } = await json("run negate.tflite arrays arrays/deep/x.json --save out");
    const saved = ["deep_x", "x", "x-2"].map((stem) => `out/${stem}/y.npy`);
    expect(files.map(({ outputs }) => outputs.y.file)).toEqual(saved);
    const before = read("out/x/y.npy");
    const again = await json("run negate.tflite arrays/deep/x.json out/x/y.npy --save out");
    expect(again.files.map(({ outputs }) => outputs.y.file)).toEqual(["out/x/y-2.npy", "out/y/y.npy"]);
    expect(read("out/x/y.npy")).toEqual(before);
  });

  test.concurrent.each([
    [2, "run colours.tflite photos", /--range 0,1/],
    [6, "detect colours.tflite photos", /not the form of/],
    [3, "run negate.tflite arrays --save one.json", /Cannot write/],
    [6, "detect detector.tflite empty", /"empty" has no images/],
    [6, "run negate.tflite empty", /"empty" has no sounds, nor \.npy or \.json files/],
    [6, "detect negate.tflite photos", /but an image has/],
    [4, "detect flag.png detector.tflite", /flag\.png is an image or a sound, not a model/],
    [2, "segment colours.tflite flag.png --range 0,1 --save mask.jpg", /must end in \.png/],
    [2, "detect detector.tflite", /image is missing/],
    [2, "run negate.tflite - -", /Only one input/],
  ])("exit code %i, said once: %s", async (status, command, message) => {
    const stderr = await refusal(status, command);
    expect(stderr).toMatch(message);
    expect(stderr.match(/^error/gm)).toHaveLength(1);
  });

  test("JSON stays whole when the command stops early", async () => {
    writeTree({ "blocked/x": "a file, where a folder is needed" });
    const { status, stdout } = await cli("run negate.tflite arrays --save blocked --json");
    expect(JSON.parse(stdout)).toMatchObject({
      files: [{ input: "arrays/deep/x.json" }],
      error: { code: "write-failed" },
    });
    expect(status).toBe(3);
  });

  test("a file's name cannot command the terminal", async () => {
    writeTree({ "odd/\x1b[2J\nz.json": "[1, 2, 3, 4]", "odd/\x1b[2J\nz2.json": "[" });
    const { stdout, stderr } = await cli("run negate.tflite odd");
    for (const text of [stdout, stderr]) expect(text).toContain("\\u001b[2J");
    expect(stdout + stderr).not.toMatch(/(?!\n)\p{Cc}|^z/mu);
  });
});
