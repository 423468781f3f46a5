import { expect, test } from "@jest/globals";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { workspace } from "../support/cli.js";
import { tinyEncoder, TORCH } from "../support/torch-fixtures.js";
import { errorOf, floatsOf } from "../support/torch-trials.js";

const { folder, write, cli, json, refusal } = workspace();
const model = tinyEncoder("embedder");
const cases = [0, 4, 1, 2].map((index) => TORCH.encoders.embedder.embeddings[index]);
const texts = cases.map(([text]) => text);
const expected = cases.flatMap(([, vector]) => [...floatsOf(vector)]);

test("embed prints a line for each text", async () => {
  const { status, stdout } = await cli(["embed", model, ...texts]);
  const rows = stdout.trimEnd().split("\n");
  expect([status, rows.length]).toEqual([0, 4]);
  expect(errorOf(rows.join(" ").split(" ").map(Number), expected)).toBeLessThan(1e-5);
});

test.each([
  ["UTF-8", Buffer.from(texts.join("\n"))],
  ["Notepad's UTF-8", Buffer.from(`\ufeff${texts.join("\r\n")}\r\n`)],
  ["PowerShell's UTF-16", Buffer.from(`\ufeff${texts.join("\r\n")}\r\n`, "utf16le")],
])("embed reads lines of %s, an empty one too", async (_, bytes) => {
  const { shape, embeddings } = await json(["embed", model, "--file", "-"], bytes);
  expect(shape).toEqual([4, 16]);
  expect(errorOf(embeddings.flat(), expected)).toBeLessThan(1e-5);
});

test("embed saves a matrix, in the order of the lines", async () => {
  write({ "texts.txt": Array(100).fill(texts.join("\n")).join("\n") });
  expect(await json(["embed", model, "--file", "texts.txt", "--save", "out.npy"])).toEqual({
    shape: [400, 16],
    maxTokens: 20,
    truncated: Array.from({ length: 400 }, (_, index) => index).filter((index) => cases[index % 4][2]),
    file: "out.npy",
  });
  const file = readFileSync(join(folder, "out.npy"));
  expect(file.toString("latin1", 0, 128)).toMatch(/'<f4'.*\(400, ?16,?\)/);
  const saved = new Float32Array(new Uint8Array(file.subarray(-400 * 16 * 4)).buffer);
  expect(errorOf(saved, Array(100).fill(expected).flat())).toBeLessThan(1e-5);
});

test("embed says which texts it cut", async () => {
  const [short, long] = [false, true].map((isCut) => cases.find((each) => each[2] === isCut)[0]);
  expect((await cli(["embed", model, short])).stderr).toBe("");
  const { status, stdout, stderr } = await cli(["embed", model, short, long, "--json"]);
  expect([status, stderr]).toEqual([0, "warning: Text 2 was cut to the model's limit of 20 tokens\n"]);
  expect(JSON.parse(stdout)).toMatchObject({ maxTokens: 20, truncated: [1] });

  const lines = [...Array(127).fill(short), ...Array(12).fill(long)].join("\n");
  expect((await cli(["embed", model, "--file", "-"], lines)).stderr).toMatch(
    /Lines 128, 129, .* 137 and 2 more were cut/,
  );
});

test("embed in int8 is close", async () => {
  const error = errorOf((await json(["embed", model, ...texts, "--int8"])).embeddings.flat(), expected);
  expect(error).toBeGreaterThan(1e-5);
  expect(error).toBeLessThan(0.02);
});

test("embed says what is wrong", async () => {
  expect(await refusal(2, "embed")).toMatch(/model is missing/);
  expect(await refusal(2, ["embed", model])).toMatch(/texts or --file/);
  expect(await refusal(3, "embed nowhere cat")).toMatch(/nowhere\/config.json/);
  expect(await refusal(3, ["embed", model, "cat", "--save", "no/such.npy"])).toMatch(/Cannot write/);
  const other = tinyEncoder("embedder", { "config.json": '{ "model_type": "gpt2" }' });
  expect(await refusal(5, ["embed", other, "cat"])).toMatch(/"gpt2"/);
});
