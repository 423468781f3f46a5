import { describe, expect, test } from "@jest/globals";
import { corpusModel, importChecker, readCorpusFile } from "../support/corpus.js";
import { judge } from "./judge.js";
import { INTEGER_MODELS, MODELS } from "./models.js";

const { checkModel } = await importChecker();

describe.each([{ backend: "wasm", threads: 1 }, { backend: "wasm", threads: 2 }, { backend: "reference" }])(
  "in Node, with %j",
  (options) => {
    test.each(MODELS)("%s", async (name) => {
      const entry = corpusModel(name);
      const exact = options.backend === "reference" && INTEGER_MODELS.includes(name);
      const { verdict, placement } = await judge(entry, entry.path, options, { checkModel, readCorpusFile, exact });
      expect(verdict).toEqual({ name, status: "pass" });
      expect(placement).toMatchObject(options);
    });
  },
);
