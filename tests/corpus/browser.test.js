import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { launchChromium } from "../support/browser.js";
import { corpusModel } from "../support/corpus.js";
import { sample } from "../support/sample.js";
import { startServer } from "../support/server.js";
import { MODELS } from "./models.js";

async function judgeInPage({ entry, options }) {
  const { judge } = await import("/tests/corpus/judge.js");
  return judge(entry, entry.url, options, await import("/tests/support/corpus-page.js"));
}

describe.each([1, 2].map((threads) => ({ backend: "wasm", threads })))("in Chromium, with %j", (options) => {
  let server, browser;
  beforeAll(async () => {
    server = await startServer();
    browser = await launchChromium();
  });
  afterAll(() => Promise.all([browser?.close(), server?.close()]));

  test.each(sample(MODELS, 3, `Chromium with ${options.threads} threads`))("%s", async (name) => {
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
