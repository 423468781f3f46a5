import { expect, test } from "@jest/globals";
import { readFileSync } from "node:fs";
import { corpusModel, corpusNames, importChecker, readCorpusFile } from "../support/corpus.js";
import { damage, findNumbers, outcomeOf } from "../support/damage.js";
import { withModel } from "../support/expectations.js";

const COPIES = Number(process.env.TENSORLANE_DAMAGED ?? 2000);

const { checkModel } = await importChecker();

test(
  `${COPIES} damaged models each give a result or a refusal, and harm no other model`,
  () => {
    const entry = corpusModel("person_detect");
    const files = corpusNames(({ bytes }) => bytes < 1e6).map((name) => readFileSync(corpusModel(name).path));
    const numbers = files.map(findNumbers);
    return withModel(entry.path, { backend: "wasm" }, async (healthy) => {
      const load = () => ({ run: (...args) => healthy.run(...args), dispose() {} });
      const outcomes = new Set();
      for (let seed = 0; seed < COPIES; seed++) {
        const index = seed % files.length;
        outcomes.add(await outcomeOf(damage(files[index], numbers[index], seed), seed));
        if (seed % 100 === 99)
          expect(await checkModel(entry, { load, read: readCorpusFile })).toMatchObject({ status: "pass" });
      }
      expect([...outcomes].sort()).toEqual(["refusal", "result"]);
    });
  },
  COPIES * 300,
);
