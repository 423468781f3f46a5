// Small files from converters, each of which needs something that the corpus's models do not.
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { launchWebnnChromium } from "../support/browser.js";
import { faultsFolder, importChecker } from "../support/corpus.js";
import { usePages } from "../support/pages.js";
import { judge } from "./judge.js";

const { checkModel } = await importChecker();
const ENTRIES = JSON.parse(readFileSync(join(faultsFolder, "manifest.json"), "utf8"));

describe.each([{ backend: "wasm", threads: 1 }, { backend: "wasm", threads: 2 }, { backend: "reference" }])(
  "in Node, with %j",
  (options) => {
    test.each(ENTRIES)("$name", async (entry) => {
      const checker = { checkModel, readCorpusFile: (path) => readFile(join(faultsFolder, path)) };
      const source = join(faultsFolder, entry.file);
      const { verdict, placement } = await judge(entry, source, { ...entry.options, ...options }, checker);
      expect(verdict).toEqual({ name: entry.name, status: "pass" });
      expect(placement).toMatchObject(options);
    });
  },
);

async function judgeInPage(entry) {
  const { judge } = await import("/tests/corpus/judge.js");
  const { checkModel, fetchBytes } = await import("/tests/support/corpus-page.js");
  const checker = { checkModel, readCorpusFile: (path) => fetchBytes(`/faults/${path}`) };
  return judge(entry, `/faults/${entry.file}`, { ...entry.options, prefers: "webnn" }, checker);
}

describe("on WebNN, as far as it takes them", () => {
  const open = usePages(launchWebnnChromium);
  const WHOLE_ON_WEBNN = ["maxpool3d", "resize_static", "slice_assign"];

  test.each(ENTRIES)("$name", async (entry) => {
    const { page } = await open({ folders: { "/faults/": faultsFolder } });
    const { verdict, placement } = await page.evaluate(judgeInPage, entry);
    expect(verdict).toEqual({ name: entry.name, status: "pass" });
    expect(placement.backend).toMatch(WHOLE_ON_WEBNN.includes(entry.name) ? /^webnn$/ : /./);
  });
});
