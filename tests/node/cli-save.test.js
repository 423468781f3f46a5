// The files that the command writes, and what a failure leaves of earlier ones.
import { describe, expect, test } from "@jest/globals";
import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fan, workspace } from "../support/cli.js";
import { NEGATE, Op, writeModel } from "../support/tflite.js";
import { tinyEncoder } from "../support/torch-fixtures.js";

const { folder, write, json, refusal, withSmallFiles } = workspace();
const pathOf = (name) => join(folder, name);
const contentsOf = (name) =>
  Object.fromEntries(readdirSync(pathOf(name)).map((file) => [file, readFileSync(join(folder, name, file), "latin1")]));

/** Its outputs "a" and "b" are small. Its last output, "c", and its weights are over a small file's limit. */
const GROWING = writeModel({
  tensors: [
    ...["x", "a", "b"].map((name) => ({ name, shape: [1] })),
    { name: "weights", shape: [4096], data: Float32Array.from({ length: 4096 }, (_item, index) => index) },
    { name: "c", shape: [4096] },
  ],
  inputs: [0],
  outputs: [1, 2, 4],
  operators: [
    { op: Op.NEG, inputs: [0], outputs: [1] },
    { op: Op.RELU, inputs: [0], outputs: [2] },
    { op: Op.ADD, inputs: [0, 3], outputs: [4] },
  ],
});

write({ "negate.tflite": NEGATE, "growing.tflite": GROWING, "x.json": "[[1, -2], [3.5, 4]]" });

describe("--save", () => {
  test("writes the bytes that numpy.save does", async () => {
    const { outputs } = await json("run negate.tflite x.json --save out/deep");
    const file = join("out", "deep", "y.npy");
    expect(outputs).toEqual({ y: { dtype: "float32", shape: [2, 2], file } });
    const header = "\x93NUMPY\x01\0v\0{'descr': '<f4', 'fortran_order': False, 'shape': (2, 2), }".padEnd(127);
    const body = Buffer.from(Float32Array.of(-1, 2, -3.5, -4).buffer).toString("latin1");
    expect(readFileSync(join(folder, file), "latin1")).toBe(`${header}\n${body}`);
  });

  test("gives each output a file of its own within the folder, and follows no link", async () => {
    write({ "names.tflite": fan(["../up", "a/b:0", "A_B_0", "..", "nul", "__proto__"], [2, 2]), kept: "kept" });
    mkdirSync(join(folder, "names"));
    symlinkSync("../kept", join(folder, "names/up.npy"));
    const { outputs } = await json("run names.tflite x.json --save names");
    expect(Object.keys(outputs)).toHaveLength(6);
    expect(readdirSync(join(folder, "names")).sort()).toEqual(
      ["A_B_0-2", "a_b_0", "nul-2", "output", "proto__", "up"].map((stem) => `${stem}.npy`),
    );
    expect(readFileSync(join(folder, "kept"), "utf8")).toBe("kept");
  });

  test("leaves every earlier file as it was if a later output cannot be written", async () => {
    mkdirSync(pathOf("full"));
    write({ "full/a.npy": "old a", linked: "old c" });
    symlinkSync("../linked", pathOf("full/c.npy"));
    const { status, stderr } = await withSmallFiles("run growing.tflite --generate --save full");
    expect([status, stderr]).toEqual([3, expect.stringMatching(/c\.npy": file too large/)]);
    expect(contentsOf("full")).toEqual({ "a.npy": "old a", "c.npy": "old c" });
    expect(lstatSync(pathOf("full/c.npy")).isSymbolicLink()).toBe(true);
  });

  test("writes nothing if a folder has an output's name", async () => {
    mkdirSync(pathOf("taken/b.npy"), { recursive: true });
    expect(await refusal(3, "run growing.tflite --generate --save taken")).toMatch(/b\.npy": it is a folder/);
    expect(readdirSync(pathOf("taken"))).toEqual(["b.npy"]);
  });

  test("keeps the mode of a file that it replaces, and leaves no other file", async () => {
    mkdirSync(pathOf("modes"));
    write({ "modes/a.npy": "old" });
    chmodSync(pathOf("modes/a.npy"), 0o660);
    await json("run growing.tflite --generate --save modes");
    const saved = expect.stringContaining("NUMPY");
    expect(contentsOf("modes")).toEqual({ "a.npy": saved, "b.npy": saved, "c.npy": saved });
    expect(statSync(pathOf("modes/a.npy")).mode & 0o777).toBe(0o660);
  });
});

test("a link that the user names is followed, and a failure leaves its file as it was", async () => {
  mkdirSync(pathOf("exports"));
  symlinkSync("exports/model.tosa", pathOf("link.tosa"));
  await json("export negate.tflite link.tosa");
  chmodSync(pathOf("exports/model.tosa"), 0o600);
  const before = contentsOf("exports");
  expect(await withSmallFiles("export growing.tflite link.tosa")).toMatchObject({ status: 3 });
  expect(contentsOf("exports")).toEqual(before);

  const { bytes } = await json("export growing.tflite link.tosa");
  expect(lstatSync(pathOf("link.tosa")).isSymbolicLink()).toBe(true);
  const { mode, size } = statSync(pathOf("exports/model.tosa"));
  expect([mode & 0o777, size]).toEqual([0o600, bytes]);
});

test("embed leaves an earlier matrix as it was if the new one cannot be written", async () => {
  mkdirSync(pathOf("vectors"));
  write({ "vectors/all.npy": "earlier" });
  const texts = Array(100).fill("cat");
  const { status } = await withSmallFiles(["embed", tinyEncoder("embedder"), ...texts, "--save", "vectors/all.npy"]);
  expect([status, contentsOf("vectors")]).toEqual([3, { "all.npy": "earlier" }]);
});
