// The API of "tensorlane/tosa", and the `export` command. Arm's tools judge the files themselves, in tests/tosa.
import { describe, expect, test } from "@jest/globals";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkTosa, exportTosa } from "tensorlane/tosa";
import { readCases } from "../support/cases.js";
import { workspace } from "../support/cli.js";
import { failure } from "../support/expectations.js";
import { seeded } from "../support/random.js";
import { elementwise, NEGATE, Op, RUNNING_SUM, SUM, writeModel } from "../support/tflite.js";
import { readTosa } from "../support/tosa.js";

const [LOGISTIC, ATAN2] = [14, 156];
const outline = async (...args) => readTosa(await exportTosa(...args));
const float = (name, shape) => ({ name, dtype: "float32", shape });

const FREE = writeModel(elementwise(Op.ADD, ["a", "b"], { shape: [-1, 3] }));
const TWO_SIGNATURES = writeModel(
  { ...elementwise(Op.NEG, ["x"]), signature: "negate" },
  { ...elementwise(Op.ADD, ["a", "b"]), signature: "add" },
  { ...elementwise("Mystery", ["x"]), signature: "puzzle" },
);

/** Each kind of obstacle is found at another step of an export. */
const BLOCKED = writeModel({
  tensors: [
    ...["x", "puzzled", "negated", "angle", "y"].map((name) => ({ name, shape: [4] })),
    { name: "sizes", dtype: "int32", shape: [1] },
    { name: "text", dtype: "string", shape: [1] },
  ],
  inputs: [0, 5, 6],
  outputs: [4],
  operators: [
    { op: "Mystery\u001b", inputs: [0], outputs: [1] },
    { op: Op.NEG, inputs: [1], outputs: [2] },
    { op: ATAN2, inputs: [2, 0], outputs: [3] },
    { op: Op.RESHAPE, inputs: [3, 5], outputs: [4] },
  ],
});
const OBSTACLES = [
  ['input "text"', /no string/],
  [/^#0 .*Mystery\\u001b/, /does not support/],
  ["#2 ATAN2", /arc tangent/],
  ["#3 RESHAPE", /"sizes" must be a constant/],
].map(([operator, reason]) => ({ operator: expect.stringMatching(operator), reason: expect.stringMatching(reason) }));

describe("exportTosa", () => {
  test("gives a TOSA 1.0 file with the model's inputs and outputs, the same each time", async () => {
    const bytes = await exportTosa(SUM);
    expect(readTosa(bytes)).toMatchObject({
      identifier: "TOSA",
      version: [1, 0, 0],
      isDraft: false,
      inputs: [float("a", [2, 2]), float("b", [2, 2])],
      outputs: [float("y", [2, 2])],
      operators: ["ADD"],
    });
    expect(bytes.buffer.byteLength).toBe(bytes.length);
    expect(await Promise.all([exportTosa(new Blob([SUM])), checkTosa(SUM)])).toEqual([bytes, []]);
  });

  test("takes a free size from the file, or from shapes", async () => {
    expect((await outline(FREE)).outputs).toEqual([float("y", [1, 3])]);
    expect(await outline(FREE, { shapes: { b: [5, 3] } })).toMatchObject({
      inputs: [float("a", [1, 3]), float("b", [5, 3])],
      outputs: [float("y", [5, 3])],
    });
  });

  test("exports one signature, whatever the others hold", async () => {
    expect((await outline(TWO_SIGNATURES)).operators).toEqual(["NEGATE"]);
    expect((await outline(TWO_SIGNATURES, { signature: "add" })).operators).toEqual(["ADD"]);
    expect(await checkTosa(TWO_SIGNATURES, { signature: "puzzle" })).toHaveLength(1);
  });

  test("names an output apart from the input that it is", async () => {
    const echo = writeModel({ tensors: [{ name: "x", shape: [2] }], inputs: [0], outputs: [0], operators: [] });
    expect(await outline(echo)).toMatchObject({ outputs: [float("x_out", [2])], operators: ["IDENTITY"] });
  });

  test("makes a table of a quantized activation", async () => {
    const model = elementwise(LOGISTIC, ["x"], { dtype: "int8", shape: [4], scale: 1 / 16 });
    Object.assign(model.tensors[1], { scale: 1 / 256, zeroPoint: -128 });
    const { operators, operand } = await outline(writeModel(model));
    const logistic = (_, index) => Math.min(Math.round(256 / (1 + Math.exp((128 - index) / 16))) - 128, 127);
    expect([operators, operand(0, 1)]).toEqual([["TABLE"], Array.from({ length: 256 }, logistic)]);
  });

  test("rescales the sums of a quantized layer", async () => {
    const int8 = (name, scale, data) => ({ name, dtype: "int8", shape: [1, 1], scale, data });
    const { operators, operand } = await outline(
      writeModel({
        tensors: [int8("x", 0.5), int8("w", 2, Int8Array.of(3)), int8("y", 10)],
        inputs: [0],
        outputs: [2],
        operators: [{ op: Op.FULLY_CONNECTED, inputs: [0, 1, -1], outputs: [2] }],
      }),
    );
    const rescale = operators.indexOf("RESCALE");
    expect(operators[rescale - 1]).toBe("CONV2D");
    const [multiplier] = new Int32Array(Int8Array.from(operand(rescale, 1)).buffer);
    expect([multiplier, operand(rescale, 2)]).toEqual([Math.round(2 ** 34 / 10), [34]]);
  });
});

describe("obstacles", () => {
  test("are all listed in order, by checkTosa and by a failed export", async () => {
    const obstacles = await checkTosa(BLOCKED);
    expect(obstacles).toEqual(OBSTACLES);
    const message = await failure("unsupported-operator", () => exportTosa(BLOCKED));
    expect(message.split("\n").slice(1)).toEqual(obstacles.map(({ operator, reason }) => `  ${operator}: ${reason}`));
  });

  test.each([
    [/state/, RUNNING_SUM, {}],
    [/empty/, FREE, { shapes: { a: [0, 3] } }],
    [/6 axes/, writeModel(elementwise(Op.NEG, ["x"], { shape: Array(7).fill(2) })), {}],
    [/may not fit int32/, writeModel(elementwise(Op.MUL, ["a", "b"], { dtype: "int64", shape: [2] })), {}],
  ])("include %s", async (reason, model, options) => {
    expect((await checkTosa(model, options))[0].reason).toMatch(reason);
  });
});

describe.each([exportTosa, checkTosa])("%p refuses", (call) => {
  test.each([
    [{ shape: {} }, /no option "shape"/],
    [{ shapes: [[1, 3]] }, /"shapes" must be/],
    [{ shapes: { a: [-1, 3] } }, /"shapes" must be/],
    [{ shapes: { c: [1, 3] } }, /no input "c". The model has "a", "b"/],
    [{ shapes: { a: [1, 4] } }, /"a" cannot be \[1, 4\]/],
    [{ signature: "other" }, /no signature "other"/],
  ])("the options %j", async (options, message) => {
    expect(await failure("invalid-option", () => call(FREE, options))).toMatch(message);
  });

  test("shapes that do not fit together, or that are too large", async () => {
    expect(await failure("invalid-input", () => call(FREE, { shapes: { a: [2, 3], b: [5, 3] } }))).toMatch(/#0 ADD/);
    await failure("limit-exceeded", () => call(FREE, { shapes: { a: [2 ** 31 - 1, 3] } }));
  });

  test("what is not a model, and an aborted call", async () => {
    expect(await failure("invalid-model", () => call(Buffer.from("<html>")))).toMatch(/HTML/);
    await failure("invalid-model", () => call(NEGATE.subarray(0, 40)));
    await failure("fetch-failed", () => call("missing.tflite"));
    await expect(call(NEGATE, { signal: AbortSignal.abort("stop") })).rejects.toBe("stop");
  });
});

test("a damaged model gives a file, obstacles or a coded error, and never a trap", async () => {
  const cases = await readCases(readFileSync(new URL("../fixtures/operators.json.gz", import.meta.url)));
  const random = seeded(9);
  const outcomes = new Set();
  for (let round = 0; round < 600; round++) {
    const bytes = Buffer.from(random.pick(...cases).model, "base64");
    bytes[random.int(0, bytes.length - 1)] = random.pick(0, 1, 7, 255);
    outcomes.add(
      await checkTosa(bytes).then(
        ({ length }) => (length > 0 ? "obstacles" : "file"),
        ({ code }) => code,
      ),
    );
  }
  for (const rare of ["limit-exceeded", "invalid-input", "unsupported-operator", "out-of-memory"])
    outcomes.delete(rare);
  expect([...outcomes].sort()).toEqual(["file", "invalid-model", "obstacles"]);
});

describe("the export command", () => {
  const { folder, write, cli, json, refusal } = workspace();
  const read = (name) => new Uint8Array(readFileSync(join(folder, name)));
  write({ "free.tflite": FREE, "two.tflite": TWO_SIGNATURES, "blocked.tflite": BLOCKED });

  test("writes what exportTosa gives", async () => {
    const bytes = await exportTosa(FREE, { shapes: { a: [4, 3], b: [4, 3] } });
    expect(await json("export free.tflite free.tosa --shape 4,3")).toEqual({ file: "free.tosa", bytes: bytes.length });
    expect(read("free.tosa")).toEqual(bytes);
    expect((await cli("export two.tflite free.tosa --signature add")).stdout).toMatch(/-> free\.tosa\n$/);
    expect(readTosa(read("free.tosa")).operators).toEqual(["ADD"]);
  });

  test("lists the obstacles, writes no file and keeps an earlier one", async () => {
    write({ "earlier.tosa": Uint8Array.of(1) });
    const before = readdirSync(folder);
    expect(await refusal(5, "export blocked.tflite new.tosa")).toMatch(/input "text".*#0 .*#2 ATAN2.*#3 RESHAPE/s);
    await refusal(5, "export blocked.tflite earlier.tosa");
    expect([readdirSync(folder), read("earlier.tosa")]).toEqual([before, Uint8Array.of(1)]);
  });

  test("only checks, if asked to", async () => {
    expect(await json("export free.tflite checked.tosa --check")).toEqual({ obstacles: [] });
    expect(existsSync(join(folder, "checked.tosa"))).toBe(false);
    const { status, stdout } = await cli("export blocked.tflite --check --json");
    expect([status, JSON.parse(stdout)]).toEqual([5, { obstacles: OBSTACLES }]);
    expect((await cli("export blocked.tflite --check")).stdout).toMatch(/cannot be exported\n.*#2 ATAN2 +TOSA has no/s);
  });

  mkdirSync(join(folder, "folder"));
  test.each([
    [2, "export free.tflite", /file to write/],
    [2, "export free.tflite a.tosa b.tosa", /not also "b.tosa"/],
    [2, "export free.tflite ./free.tflite", /the model itself/],
    [2, "export free.tflite a.tosa --shape 4,4", /--shape is 4,4/],
    [2, "export two.tflite a.tosa --signature none", /no signature "none"/],
    [3, "export free.tflite missing/a.tosa", /Cannot write "missing\/a.tosa"/],
    [3, "export free.tflite folder", /Cannot write "folder"/],
  ])("exits with %i on %s", async (status, command, message) => {
    expect(await refusal(status, command)).toMatch(message);
  });
});
