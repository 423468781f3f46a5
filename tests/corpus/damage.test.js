import { expect, test } from "@jest/globals";
import { readFileSync } from "node:fs";
import { TensorlaneError } from "tensorlane";
import { arrayTypes } from "../support/cases.js";
import { corpusModel, corpusNames, importChecker, readCorpusFile } from "../support/corpus.js";
import { damage, findNumbers } from "../support/damage.js";
import { withModel } from "../support/expectations.js";

const COPIES = Number(process.env.TENSORLANE_DAMAGED ?? 2000);
/** "backend-failed" is not among them, since that is what a trap gives. */
const REFUSALS = ["invalid-model", "invalid-input", "unsupported-operator", "limit-exceeded", "out-of-memory"];
const MOST_ELEMENTS = 2 ** 22;

const { checkModel } = await importChecker();

/** Ones. A size that no program would send is cut down, and so refused. */
function inputFor({ dtype, shape: declared }) {
  const shape = (declared ?? [1]).map(Math.abs);
  const count = Math.min(
    shape.reduce((product, size) => product * size, 1),
    MOST_ELEMENTS,
  );
  if (dtype === "string") return { shape, data: Array(count).fill("a b") };
  return { shape, data: new arrayTypes[dtype](count).fill(dtype.endsWith("int64") ? 1n : 1) };
}

async function outcomeOf(file) {
  try {
    await withModel(file, { backend: "wasm" }, (model) => model.run(model.inputs.map(inputFor)));
    return "result";
  } catch (error) {
    return error instanceof TensorlaneError && REFUSALS.includes(error.code) ? "refusal" : String(error);
  }
}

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
        const outcome = await outcomeOf(damage(files[index], numbers[index], seed));
        outcomes.add(["result", "refusal"].includes(outcome) ? outcome : `seed ${seed}: ${outcome}`);
        if (seed % 100 === 99)
          expect(await checkModel(entry, { load, read: readCorpusFile })).toMatchObject({ status: "pass" });
      }
      expect([...outcomes].sort()).toEqual(["refusal", "result"]);
    });
  },
  COPIES * 300,
);
