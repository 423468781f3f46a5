// A model is lowered to WebNN's calls, and "tensorlane/webnn" lowers those again.

import { expect, test } from "@jest/globals";
import * as webnn from "tensorlane/webnn";
import { corpusModel, importChecker, readCorpusFile } from "../support/corpus.js";
import { judge } from "./judge.js";
import { MODELS, WHOLE_ON_WEBNN } from "./models.js";

const { checkModel } = await importChecker();
const shares = [];

test.each(MODELS)("%s", async (name) => {
  const entry = corpusModel(name);
  const options = { backend: "webnn", prefers: !WHOLE_ON_WEBNN.includes(name) && "webnn", webnn };
  const { verdict, share } = await judge(entry, entry.path, options, { checkModel, readCorpusFile });
  expect(verdict).toEqual({ name, status: "pass" });
  shares.push(share);
});

test("at least 50 models do nine tenths of their arithmetic there", () => {
  expect(shares.filter((share) => share >= 0.9).length).toBeGreaterThanOrEqual(50);
});
