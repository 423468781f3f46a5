import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { launchChromium, launchWebnnChromium } from "../support/browser.js";
import { corpusModel } from "../support/corpus.js";
import { startServer } from "../support/server.js";
import { MODELS, WHOLE_ON_WEBNN } from "./models.js";

async function judgeInPage({ entry, options }) {
  const { judge } = await import("/tests/corpus/judge.js");
  return judge(entry, entry.url, options, await import("/tests/support/corpus-page.js"));
}

describe.each([
  [{ backend: "wasm", threads: 1 }, launchChromium, MODELS],
  [{ backend: "wasm", threads: 2 }, launchChromium, MODELS],
  [{ backend: "webnn" }, launchWebnnChromium, WHOLE_ON_WEBNN],
])("in Chromium, with %j", (options, launch, names) => {
  let server, browser;
  beforeAll(async () => {
    server = await startServer();
    browser = await launch();
  });
  afterAll(() => Promise.all([browser?.close(), server?.close()]));

  test.each(names)("%s", async (name) => {
    const entry = corpusModel(name);
    // A page for each model, so that one which crashes it fails alone.
    const page = await browser.open(server.url);
    try {
      const { verdict, placement } = await page.evaluate(judgeInPage, { entry, options });
      expect(verdict).toEqual({ name, status: "pass" });
      expect(placement).toMatchObject(options);
    } finally {
      await page.close();
    }
  });
});
