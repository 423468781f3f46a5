import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { launchChromium } from "../support/browser.js";
import { bars, brokenWords, search, serveDemo, serveModel, settled, withPage } from "../support/demo.js";
import { file, status, withServer } from "../support/faulty-server.js";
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
    expect(await page.textContent("#error .advice")).toContain("the model's address");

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

/** Opens the page on a model of another origin, whose weights meet each of `faults` in turn and then arrive. */
function withFaultyHub(faults, use) {
  const folder = tinyEncoder("all-poolings");
  function answer(request, response) {
    response.setHeader("Access-Control-Allow-Origin", "*");
    response.setHeader("Last-Modified", new Date(0).toUTCString());
    response.setHeader("Cache-Control", "no-store");
    let bytes;
    try {
      bytes = readFileSync(join(folder, request.url));
    } catch {
      return status(404)(request, response);
    }
    const fault = request.url === "/model.safetensors" && request.method === "GET" && faults.shift();
    (fault || file)(bytes)(request, response);
  }
  return withServer(answer, (url) =>
    withPage(browser, `${demo.url}search.html`, async (page) => {
      await page.setViewportSize({ width: 320, height: 640 });
      await page.fill("#model", url);
      await use(page);
    }),
  );
}

const stall = (bytes) => file(bytes, {}, { most: bytes.length >> 1, stalls: true });

test("a stalled download can be cancelled by keyboard, and tried again", () =>
  withFaultyHub([stall, stall], async (page) => {
    await page.clock.install();
    await page.press("#query", "Enter");
    await page.getByText("Loading the model:").waitFor();
    const dropped = page.waitForEvent("requestfailed", (request) => request.url().endsWith(".safetensors"));
    await page.getByRole("button", { name: "Cancel" }).press("Enter");
    await dropped;
    expect(await page.textContent("#status")).toMatch(/^Cancelled/);
    expect([await page.textContent("#error"), await page.isHidden("#progress")]).toEqual(["", true]);

    await page.keyboard.press("Enter");
    await page.getByText("Loading the model:").waitFor();
    await page.clock.fastForward(5000);
    await page.getByText("Nothing is arriving").waitFor();
    expect(await brokenWords(page)).toEqual([]);
    const asked = page.waitForRequest(/config\.json$/);
    await page.getByRole("button", { name: "Try again" }).click();
    await asked;
    await settled(page);
    expect(await bars(page)).toHaveLength(10);
  }));

test("each error has a next step, and a long list says that it is cut to ten", () =>
  withFaultyHub([() => status(403), (bytes) => file(Buffer.alloc(bytes.length, 1))], async (page) => {
    await search(page, "cat");
    await page.getByRole("button", { name: "Try again" }).click();
    await settled(page);
    expect(await page.innerText("#error")).toMatch(/^This is not a usable model[^]*Use the example model$/);
    await search(page, " ");
    expect(await page.innerText("#error p")).toMatch(/^Write a question/);

    await search(page, "cat");
    expect(await page.textContent("#answer h2")).toBe("Every passage, best first");
    await page.fill("#passages", Array.from({ length: 25 }, (_, index) => `cat ${index}`).join("\n"));
    await search(page, "cat");
    expect([await page.textContent("#answer h2"), (await bars(page)).length]).toEqual(["The top 10 of 25", 10]);
  }));

test("a second visit searches with the model that the browser kept", () =>
  withFaultyHub([file, () => status(403)], async (page) => {
    const url = await page.inputValue("#model");
    await search(page, "cat");
    const first = await bars(page);
    await page.reload();
    await page.fill("#model", url);
    await search(page, "cat");
    expect([await page.textContent("#error"), first.length, await bars(page)]).toEqual(["", 10, first]);
  }));
