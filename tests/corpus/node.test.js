import { describe, expect, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import { corpusModel, importChecker, readCorpusFile } from "../support/corpus.js";
import { judge } from "./judge.js";
import { MODELS } from "./models.js";

const { checkModel, readTensors } = await importChecker();

describe.each([{ backend: "wasm", threads: 1 }, { backend: "wasm", threads: 2 }, { backend: "reference" }])(
  "in Node, with %j",
  (options) => {
    test.each(MODELS)("%s", async (name) => {
      const entry = corpusModel(name);
      const { verdict, placement } = await judge(entry, entry.path, options, { checkModel, readCorpusFile });
      expect(verdict).toEqual({ name, status: "pass" });
      expect(placement).toMatchObject(options);
    });
  },
);

test("the bird classifier sees a scarlet macaw", async () => {
  const { path, cases } = corpusModel("mobilenet_v2_inat_bird_quant");
  const [{ data: pixels }] = Object.values(await readTensors(cases[0].steps[0].inputs, readCorpusFile));
  const model = await loadModel(path);
  try {
    const { prediction } = await model.run(pixels);
    expect(prediction.data.indexOf(Math.max(...prediction.data))).toBe(923);
  } finally {
    await model.dispose();
  }
});
