import { beforeAll, describe, expect, test } from "@jest/globals";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { launchChromium, launchWebnnChromium } from "../support/browser.js";
import { bars, search, serveDemo, serveModel, withPage } from "../support/demo.js";
import { encoderFolder, ENCODERS, hub, MINI_LM } from "../support/hub.js";
import { usePages } from "../support/pages.js";
import { sample } from "../support/sample.js";
import { folderOf, readAnswers, withBert } from "../support/torch-fixtures.js";
import { cosine, errorOf, floatsOf, tryEncoder, tryRuns } from "../support/torch-trials.js";
import { runTorch } from "../support/torch.js";

const MINUTES = 60_000;
const [folders, answers] = [{}, {}];

/** These have their vocabularies in text files. */
const TEXT_VOCABULARIES = ["dslim/bert-base-NER", "FacebookAI/roberta-base"];

/** A sample has MiniLM, one of those two and one of the others. Only its models are downloaded. */
const OTHERS = Object.keys(ENCODERS).filter((name) => name !== MINI_LM && !TEXT_VOCABULARIES.includes(name));
const NAMES = [MINI_LM, ...[TEXT_VOCABULARIES, OTHERS].flatMap((names) => sample(names, names.length, names[0]))];
const isChosen = (name) => NAMES.includes(name);

/** One model for each kind of tokenizer. */
const LONG_RUNS = [MINI_LM, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "FacebookAI/roberta-base"];

/** An embedder and a reranker are also saved again by today's libraries, which write other files. */
const RESAVED = [MINI_LM, "cross-encoder/ms-marco-MiniLM-L6-v2"].filter(isChosen);
const resaved = (name) => `${name}, saved again,`;

beforeAll(async () => {
  for (const name of NAMES) folders[name] = await encoderFolder(name);
  for (const name of RESAVED) folders[resaved(name)] = folderOf({});
  await runTorch("tests/torch/resave.py", ...RESAVED.flatMap((name) => [folders[name], folders[resaved(name)]]));
  const file = join(folderOf({}), "answers.json.gz");
  await runTorch("tests/torch/generate.py", file, ...Object.values(folders));
  const byFolder = readAnswers(file);
  for (const [name, folder] of Object.entries(folders)) answers[name] = byFolder[folder];
}, 30 * MINUTES);

function expectPython(title, found) {
  process.stderr.write(`${title}: ${JSON.stringify(found)}\n`);
  expect(found.miscut).toEqual([]);
  expect(found.cosine).toBeGreaterThanOrEqual(0.99999);
  for (const error of [found.hidden, found.logits]) expect(error).toBeLessThan(1e-4);
}

test.each([...NAMES, ...RESAVED.map(resaved)])(
  "%s matches Python",
  (name) =>
    withBert(folders[name], {}, async (bert) => {
      expect([bert.labels, bert.maxTokens]).toEqual([answers[name].labels, answers[name].maxTokens]);
      if (LONG_RUNS.includes(name)) expect(await tryRuns(bert, answers[name])).toEqual([]);
      expectPython(name, await tryEncoder(bert, answers[name]));
    }),
  10 * MINUTES,
);

describe.each([MINI_LM, "intfloat/e5-small-v2"].filter(isChosen))("%s", (name) => {
  test.each([
    ["stored", 0.99999],
    ["int8", 0.99],
  ])("with %s weights reaches a cosine of %d, whatever the batch", (weights, least) =>
    withBert(folders[name], { weights }, async (bert) => {
      const { embeddings } = answers[name];
      const together = await bert.embed(embeddings.map(([text]) => text));
      const cosines = embeddings.map(([, expected], index) => cosine(together[index], floatsOf(expected)));
      process.stderr.write(`${name}, ${weights}: least cosine ${Math.min(...cosines)}\n`);
      expect(Math.min(...cosines)).toBeGreaterThanOrEqual(least);
      for (const [index, [text]] of embeddings.entries())
        expect(errorOf((await bert.embed([text]))[0], together[index])).toBeLessThan(1e-6);
    }),
  );
});

test.each(TEXT_VOCABULARIES.filter(isChosen))("%s cuts text alike when its vocabulary was saved on Windows", (name) => {
  const read = (path) => readFileSync(join(folders[name], path));
  const texts = ["config.json", "tokenizer_config.json", ...ENCODERS[name]].filter((path) => path !== "tokenizer.json");
  const files = Object.fromEntries(
    texts.map((path) => [path, `\ufeff${read(path).toString().replaceAll("\n", "\r\n")}`]),
  );
  return withBert(folderOf({ ...files, "model.safetensors": read("model.safetensors") }), {}, async (bert) => {
    // Only tokenizer.json says that a mask takes the space before it, so Python too cuts that text otherwise here.
    const inputs = answers[name].inputs.filter(({ input, ids }) => ids.length < 100 && !input.includes("<mask>"));
    const encodings = await bert.encode(inputs.map(({ input }) => input));
    expect(encodings.map(({ ids }) => [...ids])).toEqual(inputs.map(({ ids }) => ids));
  });
});

test("a model is read from its page on the hub", () =>
  withBert(`${hub}/${MINI_LM}`, {}, async (bert) => {
    const [[text, expected]] = answers[MINI_LM].embeddings;
    expect(errorOf((await bert.embed([text]))[0], floatsOf(expected))).toBeLessThan(1e-5);
  }));

describe("in Chromium", () => {
  const open = usePages(launchWebnnChromium);

  test.each(["wasm", "webnn"])(
    "MiniLM matches Python on %s",
    async (backend) => {
      const { page } = await open({ folders: { "/model/": folders[MINI_LM] } });
      const { placement, ...found } = await page.evaluate(
        async ([answers, backend]) => {
          const bert = await (await import("tensorlane/bert")).loadBert("/model/", { backend });
          const found = await (await import("/tests/support/torch-trials.js")).tryEncoder(bert, answers);
          return { ...found, placement: bert.placement };
        },
        [answers[MINI_LM], backend],
      );
      expectPython(`MiniLM on ${backend}`, found);
      expect(placement.backend).toBe(backend);
    },
    10 * MINUTES,
  );

  test("the demo's search finds a passage that shares no word with the question", async () => {
    const [browser, demo] = await Promise.all([launchChromium(), serveDemo()]);
    await withPage(browser, `${demo.url}search.html`, async (page) => {
      await page.fill("#model", await serveModel(page, folders[MINI_LM]));
      await search(page, await page.inputValue("#query"));
      expect((await bars(page))[0].label).toMatch(/refunded/);
    }).finally(() => Promise.all([browser.close(), demo.close()]));
  });
});
