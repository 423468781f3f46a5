import { describe, expect, test } from "@jest/globals";
import { execFileSync } from "node:child_process";
import { inspectModel, loadModel } from "tensorlane";
import { withFiles } from "../support/archive.js";
import { expectLoadsAndNegates, failure, withModel } from "../support/expectations.js";
import { mutated } from "../support/mutation.js";
import { seeded } from "../support/random.js";
import { elementwise, modelMetadata, NEGATE, Op, writeModel } from "../support/tflite.js";

const metadata = modelMetadata(
  "Negator",
  { name: "image", mean: [127.5], std: [0.5] },
  { name: "score", labels: "labels.txt" },
);
const DESCRIBED = writeModel({ ...elementwise(Op.NEG, ["x"]), metadata });
const labelsOf = async (file) => (await inspectModel(file)).outputs[0].labels;

test.each([false, true])("names, normalization, labels and files are read (deflated: %s)", (deflate) => {
  const file = withFiles(
    DESCRIBED,
    [
      ["labels.txt", "cat\ndog\n"],
      ["__proto__", "é"],
    ],
    { deflate },
  );
  return withModel(file, {}, ({ inputs, outputs, metadata: { files, ...rest } }) => {
    expect(inputs[0]).toMatchObject({ name: "x", metadataName: "image", normalization: { mean: [127.5], std: [0.5] } });
    expect(outputs[0]).toMatchObject({ name: "y", metadataName: "score", labels: ["cat", "dog"] });
    expect(rest).toEqual({ name: "Negator", description: "For tests", version: "v1" });
    expect(Object.entries(files).map(([name, bytes]) => [name, bytes.length])).toEqual([
      ["labels.txt", 8],
      ["__proto__", 2],
    ]);
  });
});

test.each(["a\n\nç\n", "a\n\nç", "\ufeffa\r\n\r\nç\r\n", "a\r\rç"])(
  "the labels %j keep their indices",
  async (text) => {
    expect(await labelsOf(withFiles(DESCRIBED, [["labels.txt", text]]))).toEqual(["a", "", "ç"]);
  },
);

test("a sound's rate, a box's format and custom metadata are read", async () => {
  const custom = { FIRST: Uint8Array.of(1, 2, 3), SECOND: Uint8Array.of(4) };
  const box = { index: [1, 0, 3, 2], type: 3, coordinateType: 1 };
  const metadata = modelMetadata("Both", { audio: [16000, 2] }, { box }, custom);
  const file = writeModel({ ...elementwise(Op.NEG, ["x"]), metadata });
  for (const info of [await inspectModel(file), await withModel(file, { worker: true }, (model) => model)]) {
    expect(info.inputs[0]).toMatchObject({ sampleRate: 16000, channels: 2 });
    expect(info.outputs[0].boxFormat).toEqual({ type: "center", order: [1, 0, 3, 2], inPixels: true });
    expect(Object.entries(info.metadata.custom).join(";")).toBe("FIRST,1,2,3;SECOND,4");
  }
});

test("a model without metadata has none, and one whose files were stripped still runs", async () => {
  expect(await withModel(NEGATE, {}, (model) => model.metadata)).toBeUndefined();
  expect(await labelsOf(DESCRIBED)).toBeUndefined();
  await expectLoadsAndNegates(DESCRIBED);
});

test("files that are cut off, damaged or too large are refused", async () => {
  const file = withFiles(DESCRIBED, [["labels.txt", "cat\ndog\n", 20]], { deflate: true });
  expect(await failure("invalid-model", () => loadModel(file.subarray(0, -5)))).toMatch(/cut off/);
  const flipped = file.with(DESCRIBED.length + 42, file[DESCRIBED.length + 42] ^ 1);
  expect(await failure("invalid-model", () => loadModel(flipped))).toMatch(/packed with this model are damaged/);
  const large = withFiles(DESCRIBED, [["labels.txt", "a", 65 * 2 ** 20]], { deflate: true });
  expect(await failure("limit-exceeded", () => loadModel(large))).toMatch(/64 MiB/);
  const many = withFiles(
    DESCRIBED,
    Array.from({ length: 1025 }, (_, index) => [`${index}`, ""]),
  );
  expect(await failure("limit-exceeded", () => loadModel(many))).toMatch(/1024 files/);
  const wordy = withFiles(DESCRIBED, [["labels.txt", "a\n", 2 ** 20 + 1]], { deflate: true });
  expect(await failure("limit-exceeded", () => loadModel(wordy))).toMatch(/1048576 labels/);
  await expectLoadsAndNegates(file);
});

describe("a ZIP64 archive", () => {
  const FILES = [
    ["first.txt", "a"],
    ["labels.txt", "cat\ndog\n", 3],
    ["last.txt", "b"],
  ];
  const LABELS = ["cat", "dog", "cat", "dog", "cat", "dog"];

  // Over 0, every size and offset is a wide one. Over 30, only the offsets are, and over 2 ** 30 only the end record is.
  test.each([0, 30, 2 ** 30].flatMap((zip64) => [{ zip64 }, { zip64, deflate: true, isApart: true }]))(
    "is read with %j",
    async (options) => {
      const file = withFiles(DESCRIBED, FILES, options);
      expect(Buffer.from(file).includes("PK\x06\x06")).toBe(true);
      const { outputs, metadata } = await inspectModel(file);
      expect(outputs[0].labels).toEqual(LABELS);
      expect([...metadata.files["last.txt"]]).toEqual([98]);
    },
  );

  test("is read if its plain end record has no numbers", async () => {
    expect(await labelsOf(withFiles(DESCRIBED, FILES, { zip64: 0 }).fill(0xff, -14, -2))).toEqual(LABELS);
  });

  test("is refused if it is cut off, lacks its end record, or has a file of 4 GiB", async () => {
    const file = withFiles(DESCRIBED, FILES, { zip64: 0, deflate: true });
    const find = (text) => Buffer.from(file).lastIndexOf(text);
    expect(await failure("invalid-model", () => loadModel(file.subarray(0, -30)))).toMatch(/cut off/);
    expect(await failure("invalid-model", () => loadModel(file.with(find("PK\x06\x06"), 0)))).toMatch(/ZIP64 end/);
    // After the name come the field's tag and length, and the low half of the size.
    const huge = file.with(find("last.txt") + "last.txt".length + 8, 1);
    expect(await failure("limit-exceeded", () => loadModel(huge))).toMatch(/64 MiB/);
  });
});

test.each([{}, { deflate: true }, { zip64: 0 }, { zip64: 30, deflate: true, isApart: true }])(
  "an archive of %j that is damaged at random is refused, or gives nothing that it does not hold",
  async (options) => {
    const random = seeded(1);
    const texts = { "labels.txt": "cat\ndog\n", "folder/": "", "folder/words": "a ".repeat(40) };
    const seed = withFiles(DESCRIBED, Object.entries(texts), options);
    const tokens = ["PK\x01\x02", "PK\x03\x04", "PK\x05\x06", "PK\x06\x06", "PK\x06\x07", "/"];
    const outcomes = new Set();
    for (let round = 0; round < 600; round++) {
      const file = mutated(random, seed, { first: DESCRIBED.length, tokens });
      const info = await inspectModel(file).catch((error) => void outcomes.add(error.code ?? error));
      if (!info) continue;
      outcomes.add("read");
      // A deflated file has passed its checksum, and a stored one is a part of the model's file.
      for (const bytes of Object.values(info.metadata.files))
        expect(Object.values(texts).includes(Buffer.from(bytes).toString()) || file.includes(bytes)).toBe(true);
    }
    outcomes.delete("limit-exceeded");
    expect(outcomes).toEqual(new Set(["read", "invalid-model"]));
  },
);

describe("a dictionary from Ultralytics' exporter", () => {
  const NAMES = ["jack-o'-lantern", 'a "b", {c}: d', 'it\'s "both"\\', "crème\u00a0\u{1f36e}\u{e0001}\t"];
  const negator = (shape, rest) => writeModel({ ...elementwise(Op.NEG, ["x"], { shape }), ...rest });

  /** The dictionary as Python writes it, with a function such as `str` or `json.dumps`. */
  function written(write, task = "classify", names = "dict(enumerate(names))") {
    const script = `
import json, sys
task, names = json.load(sys.stdin.buffer)
d = {"description": "A model with 'names': {0: 'x'}", "author": "Ultralytics", "stride": 32, "task": task, "imgsz": [640, 640],
     "names": ${names}, "args": {"half": False, "data": None, "names": (1, 2)}, "kpt_names": {0: ["nose"]}}
sys.stdout.buffer.write((${write})(d).encode())`;
    return execFileSync("python3", ["-c", script], { input: JSON.stringify([task, NAMES]), encoding: "utf8" });
  }

  test.each([
    ["Python's text, declared as labels", "labels.txt", { metadata }, "str"],
    ["Python's text, which nothing refers to", "meta.txt", {}, "str"],
    ["JSON", "metadata.json", {}, "json.dumps"],
    [
      "JSON on many lines",
      "metadata.json",
      {},
      "lambda d: '\\ufeff' + json.dumps(d, indent=2).replace('\\n', '\\r\\n')",
    ],
  ])("gives its names as the labels from %s", async (_name, file, rest, write) => {
    const info = await inspectModel(withFiles(negator([1, 4], rest), [[file, written(write)]], { deflate: true }));
    expect([info.inputs[0].labels, info.outputs[0].labels]).toEqual([undefined, NAMES]);
    expect(info.metadata).toMatchObject({ author: "Ultralytics", task: "classify" });
  });

  test.each([
    ["names", NAMES],
    ["dict(reversed(list(enumerate(names))))", NAMES],
    ["{0: 'a', 2: 'c'}", undefined],
    ["None", undefined],
  ])("whose names are %s is never a label itself", async (names, labels) => {
    expect(await labelsOf(withFiles(DESCRIBED, [["labels.txt", written("str", "classify", names)]]))).toEqual(labels);
  });

  test("does not name a segmenter's prototypes, and is not confused with other files", async () => {
    const files = [["metadata.json", written("json.dumps", "segment")]];
    expect(await labelsOf(withFiles(negator([1, 40, 21]), files))).toEqual(NAMES);
    expect(await labelsOf(withFiles(negator([1, 8, 8, 4]), files))).toBeUndefined();
    expect(await labelsOf(withFiles(negator([1, 2]), [["a.json", '{"names": ["a", "b"]}']]))).toBeUndefined();
    expect(await labelsOf(withFiles(DESCRIBED, [["labels.txt", "{\n}"]]))).toEqual(["{", "}"]);
  });
});

test("inspectModel describes a model that runs, and one that cannot", async () => {
  const port = (name) => ({ name, dtype: "float32", shape: [2, 2] });
  expect(await inspectModel(NEGATE)).toEqual({
    inputs: [port("x")],
    outputs: [port("y")],
    signatures: {},
    operators: [{ name: "NEG", count: 1, supported: true }],
    unsupported: [],
  });
  expect(await inspectModel(writeModel({ ...elementwise("Mystery", ["x"]), metadata }))).toMatchObject({
    inputs: [port("x")],
    metadata: { name: "Negator" },
    operators: [{ name: "Mystery", count: 1, supported: false }],
    unsupported: ["Mystery"],
    problem: { code: "unsupported-operator" },
  });
  await failure("invalid-model", () => inspectModel(NEGATE.subarray(0, 40)));
});

test.each([
  [19, "INT2"],
  [20, "UINT4"],
  [21, "FLOAT8_E4M3FN"],
  [22, "FLOAT8_E5M2"],
])("type %i is refused as %s", async (dtype, name) => {
  const file = writeModel(elementwise(Op.NEG, ["x"], { dtype, shape: [4] }));
  expect(await failure("unsupported-operator", () => loadModel(file))).toContain(name);
  expect((await inspectModel(file)).unsupported).toEqual([expect.stringContaining(name)]);
});
