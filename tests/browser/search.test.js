import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { launchChromium } from "../support/browser.js";
import { bars, search, serveDemo, serveModel, withPage } from "../support/demo.js";
import { tinyEncoder, TORCH } from "../support/torch-fixtures.js";
import { cosine, floatsOf } from "../support/torch-trials.js";

let browser, demo;
beforeAll(async () => {
  [browser, demo] = await Promise.all([launchChromium(), serveDemo()]);
});
afterAll(() => Promise.all([browser?.close(), demo?.close()]));

test("the search page ranks passages as Python's embeddings do, and recovers from a wrong URL", () =>
  withPage(browser, `${demo.url}search.html`, async (page) => {
    const url = await serveModel(page, tinyEncoder("all-poolings"));
    await page.fill("#model", `${url}/none`);
    await search(page, "cat");
    expect(await page.textContent("#error")).toMatch(/none\/config.json.*404/);

    const [[question, asked], ...others] = TORCH.encoders["all-poolings"].embeddings.slice(0, 4);
    const scored = others.map(([label, vector]) => ({ label, score: cosine(floatsOf(asked), floatsOf(vector)) }));
    const expected = scored
      .sort((a, b) => b.score - a.score)
      .map(({ label, score }) => ({ label, value: score.toFixed(2) }));
    await page.fill("#model", url);
    await page.fill("#passages", others.map(([text]) => text).join("\n\n"));
    await search(page, question);
    expect([await page.textContent("#error"), await bars(page)]).toEqual(["", expected]);

    await page.fill("#passages", "<b>cat</b>");
    await search(page, "<b>cat</b>");
    expect(await bars(page)).toEqual([{ label: "<b>cat</b>", value: "1.00" }]);
    expect(await page.textContent("#status")).not.toMatch(/cut/);

    const [long] = TORCH.encoders["all-poolings"].embeddings.find(([, , isCut]) => isCut);
    await page.fill("#passages", `cat\n\n${long}`);
    await search(page, `${long}!`);
    expect(await page.textContent("#status")).toMatch(/at most 20 tokens .* cut the question and line 3\.$/);
    await search(page, "cat");
    expect(await page.textContent("#status")).toMatch(/cut line 3\.$/);
  }));
