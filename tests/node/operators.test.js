import { readFile } from "node:fs/promises";
import { describe, expect, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import { judge, readCases } from "../support/cases.js";

// `npm run test:peers` and `npm run test:onnx` point this at their full sets.
const { TENSORLANE_CASES } = process.env;
const fixtures = ["operators", "onnx"].map((name) => new URL(`../fixtures/${name}.json.gz`, import.meta.url));
const files = TENSORLANE_CASES ? [TENSORLANE_CASES] : fixtures;
const cases = (await Promise.all(files.map(async (file) => readCases(await readFile(file))))).flat();

describe.each(["wasm", "reference"])("%s agrees with its peer on", (backend) => {
  test.each(cases.map((each) => [each.name, each]))("%s", async (_name, testCase) => {
    expect(await judge(testCase, (bytes) => loadModel(bytes, { backend }))).toEqual([]);
  });
});
