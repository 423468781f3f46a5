// The standard's own cases, from web-platform-tests, on "tensorlane/webnn".

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "@jest/globals";
import { ml, MLGraphBuilder } from "tensorlane/webnn";
import { corpusFolder } from "../support/corpus.js";

const folder = join(corpusFolder, "../webnn");
const { runCases } = await import(pathToFileURL(join(folder, "run-conformance.mjs")).href);
const files = readdirSync(join(folder, "conformance")).filter((name) => name.endsWith(".json"));
const casesOf = (file) => JSON.parse(readFileSync(join(folder, "conformance", file), "utf8"));

test("all of the cases are there", () => {
  expect(files.flatMap(casesOf).length).toBeGreaterThanOrEqual(1509);
});

test.each(files)("%s", async (file) => {
  const results = await runCases(ml, MLGraphBuilder, casesOf(file));
  expect(results.filter(({ status }) => status !== "pass")).toEqual([]);
});
