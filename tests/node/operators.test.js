import { readFile } from "node:fs/promises";
import { describe, expect, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import { judge, readCases } from "../support/cases.js";

// `npm run test:peers` points this at the full set.
const file = process.env.TENSORLANE_CASES ?? new URL("../fixtures/operators.json.gz", import.meta.url);
const cases = await readCases(await readFile(file));

describe.each(["wasm", "reference"])("%s agrees with LiteRT on", (backend) => {
  test.each(cases.map((each) => [each.name, each]))("%s", async (_name, testCase) => {
    expect(await judge(testCase, (bytes) => loadModel(bytes, { backend }))).toEqual([]);
  });
});
