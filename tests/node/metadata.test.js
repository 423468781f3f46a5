import { expect, test } from "@jest/globals";
import { inspectModel, loadModel } from "tensorlane";
import { withFiles } from "../support/archive.js";
import { expectLoadsAndNegates, failure, withModel } from "../support/expectations.js";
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
