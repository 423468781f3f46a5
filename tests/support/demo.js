// Serves the demo as `npm run demo` does, and works its page as a visitor would.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { startServer } from "./server.js";

/** @typedef {import("playwright-core").Page} Page */

/** @returns {Promise<{ url: string, close(): Promise<unknown> }>} */
export async function serveDemo() {
  const script = fileURLToPath(new URL("../../web-demo/serve.js", import.meta.url));
  const child = spawn(process.execPath, [script], {
    env: { ...process.env, PORT: "0" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(child, "exit");
  for await (const line of createInterface(child.stdout)) {
    return { url: line.match(/http\S+/)[0], close: () => (child.kill(), ended) };
  }
  throw new Error("The demo's server did not start.");
}

/**
 * Waits until the page shows an answer or an error. A locator would look only twice a second.
 * @param {Page} page
 */
export const settled = (page) =>
  page.waitForFunction(() => globalThis.document.querySelector("#result")?.ariaBusy === "false", null, { polling: 20 });

/**
 * Does something to which the page may take a moment to react, and waits for what comes of it.
 * @param {Page} page
 * @param {() => Promise<unknown>} act
 */
export async function afterward(page, act) {
  const watch = await page.locator("#result").evaluateHandle((result) => ({
    changed: new Promise((resolve) => {
      new globalThis.MutationObserver(resolve).observe(result, { childList: true, subtree: true });
    }),
  }));
  await act();
  await watch.evaluate(({ changed }) => changed.then(() => undefined));
  await settled(page);
}

/**
 * @param {Page} page
 * @param {string} name
 */
export const button = (page, name) => page.getByRole("button", { name, exact: name === "Photo" || name === "Sound" });

/**
 * @param {Page} page
 * @param {() => Promise<void>} work fails if the page leaves an error uncaught meanwhile
 */
async function watchErrors(page, work) {
  const uncaught = [];
  const note = (error) => uncaught.push(error);
  page.on("pageerror", note);
  page.setDefaultTimeout(100_000);
  await work().finally(() => page.off("pageerror", note));
  if (uncaught.length > 0) throw uncaught[0];
}

/**
 * Opens a page for `use`, and fails if the page leaves an error uncaught.
 * @param {Pick<import("./browser.js").Browser, "open">} browser
 * @param {string} url
 * @param {(page: Page) => Promise<void>} use
 */
export async function withPage(browser, url, use) {
  const page = await browser.open("about:blank");
  await watchErrors(page, () => page.goto(url).then(() => use(page))).finally(() => page.close());
}

/** @type {WeakMap<object, Page>} by browser */
const keptPages = new WeakMap();

/**
 * Does the same in a main page that stays open, as loading one takes longer than most tests. `use` may give it models
 * and choose a pattern, but must leave the other choices as they are. A page in which a test has failed is not used again.
 * @type {typeof withPage}
 */
export async function withKeptPage(browser, url, use) {
  const page = keptPages.get(browser) ?? (await browser.open(url));
  keptPages.delete(browser);
  await watchErrors(page, async () => {
    await settled(page);
    await page.locator("#pattern").evaluate((select) => (select.selectedIndex = 0));
    await use(page);
  });
  keptPages.set(browser, page);
}

/**
 * Gives the page a model through its file picker, and waits for what comes of it.
 * @param {Page} page
 * @param {...(string | { name: string, bytes: Uint8Array })} files each a path, or a file's name and content
 */
export async function pickModel(page, ...files) {
  const payloads = files.map((file) =>
    typeof file === "string"
      ? file
      : { name: file.name, mimeType: "application/octet-stream", buffer: Buffer.from(file.bytes) },
  );
  await afterward(page, () => page.setInputFiles("#model-file", payloads));
}

/**
 * Drops files on the page, and waits for what comes of it.
 * @param {Page} page
 * @param {...{ name: string, bytes: Uint8Array, type?: string }} files
 */
export async function drop(page, ...files) {
  const dataTransfer = await page.evaluateHandle(
    (contents) => {
      const transfer = new globalThis.DataTransfer();
      for (const { name, type, base64 } of contents)
        transfer.items.add(new File([Uint8Array.from(atob(base64), (each) => each.charCodeAt(0))], name, { type }));
      return transfer;
    },
    files.map(({ bytes, ...file }) => ({ ...file, base64: Buffer.from(bytes).toString("base64") })),
  );
  await afterward(page, () => page.dispatchEvent("body", "drop", { dataTransfer }));
}

/**
 * The rows of a bar chart.
 * @param {Page} page
 * @param {string} [within] a selector
 * @returns {Promise<{ label: string, value: string }[]>}
 */
export const bars = (page, within = "#answer") =>
  page.locator(within).evaluate((chart) =>
    Array.from(chart.querySelectorAll("li"), ({ children: [label, value] }) => ({
      label: label.textContent,
      value: value.textContent,
    })),
  );

/** @param {Page} page */
export const labels = async (page) => (await bars(page)).map(({ label }) => label);

/**
 * Has the page's own origin answer with a folder's files.
 * @param {Page} page
 * @returns {Promise<string>} the folder's URL
 */
export async function serveModel(page, folder) {
  const server = await startServer({ folders: { "/model/": folder } });
  page.once("close", () => server.close());
  const url = new URL("/model", page.url()).href;
  await page.route(`${url}/**`, (route) =>
    route.continue({ url: server.url + new URL(route.request().url()).pathname }),
  );
  return url;
}

/**
 * Asks the search page, and waits for what comes of it.
 * @param {Page} page
 */
export async function search(page, question) {
  await page.fill("#query", question);
  await page.press("#query", "Enter");
  await settled(page);
}

/**
 * Lists the words of the page's controls and headings that are split over lines, or that stick out of their element
 * or of the window.
 * @param {Page} page
 * @returns {Promise<string[]>}
 */
export const brokenWords = (page) =>
  page.locator("button, a, label, h1, h2:not(#result-heading), h3").evaluateAll((elements) =>
    elements.flatMap((element) => {
      const document = element.ownerDocument;
      const limit = Math.min(element.getBoundingClientRect().right, document.documentElement.clientWidth);
      const texts = [element, ...element.querySelectorAll("*")].flatMap(({ childNodes }) => [...childNodes]);
      return texts.flatMap((node) =>
        [...(node.nodeValue ?? "").matchAll(/\w+/g)].flatMap(({ 0: word, index }) => {
          const range = document.createRange();
          range.setStart(node, index);
          range.setEnd(node, index + word.length);
          const pieces = [...range.getClientRects()];
          return pieces.length > 1 || pieces.some(({ right }) => right > limit + 0.5) ? [word] : [];
        }),
      );
    }),
  );
