// Runs the programs and commands in the manual. Each program is followed by a `text` block with what it prints.
import { spawnSync } from "node:child_process";
import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import jpeg from "jpeg-js";
import { launchChromium } from "../support/browser.js";
import { corpusModel, importChecker, readCorpusFile } from "../support/corpus.js";
import { startServer } from "../support/server.js";

const repository = fileURLToPath(new URL("../..", import.meta.url));
const MODEL = "mobilenet_v2_inat_bird_quant";
const DECIMAL = /\d+\.\d+/g;
const INTRODUCTIONS = ["README.md", "docs/getting-started.md"];
const PAGES = [...INTRODUCTIONS, "docs/graphs.md", "docs/layers.md"];

const read = (file) => readFileSync(join(repository, file), "utf8");

function blocksOf(page) {
  const text = read(page);
  const blocks = [...text.matchAll(/^```(\w+)\n(.*?)^```$/gms)];
  return blocks.map(({ 1: language, 2: code, index }, position) => ({
    place: `${page}:${text.slice(0, index).split("\n").length}`,
    language,
    code,
    prints: blocks[position + 1]?.[1] === "text" ? blocks[position + 1][2] : "(no text block follows)",
  }));
}

const blocks = PAGES.flatMap(blocksOf);
const blocksIn = (language) => blocks.filter((block) => block.language === language);

/** The corpus's macaw, as a JPEG. */
async function photo() {
  const { readTensors } = await importChecker();
  const [{ data: rgb }] = Object.values(await readTensors(corpusModel(MODEL).cases[0].steps[0].inputs, readCorpusFile));
  const data = new Uint8Array(224 * 224 * 4).map((_, at) => (at % 4 === 3 ? 255 : rgb[at - Math.floor(at / 4)]));
  return jpeg.encode({ data, width: 224, height: 224 }, 95).data;
}

const folder = mkdtempSync(join(tmpdir(), "tensorlane-snippets-"));
beforeAll(async () => {
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(repository, join(folder, "node_modules/tensorlane"));
  copyFileSync(corpusModel(MODEL).path, join(folder, `${MODEL}.tflite`));
  writeFileSync(join(folder, "photo.jpg"), await photo());
});
afterAll(() => rmSync(folder, { recursive: true }));

function outputOfNode(...args) {
  const options = { cwd: folder, encoding: "utf8", timeout: 100_000, env: { ...process.env, FORCE_COLOR: "0" } };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, options);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout;
}

/** Scores differ a little between processors. */
function expectOutput(actual, expected) {
  const decimals = (text) => (text.match(DECIMAL) ?? []).map(Number);
  expect(actual.replace(DECIMAL, "#")).toBe(expected.replace(DECIMAL, "#"));
  expect(decimals(actual)).toEqual(decimals(expected).map((value) => expect.closeTo(value, 1)));
}

test("the README has a program", () => {
  expect(blocksOf("README.md").map(({ language }) => language)).toContain("js");
});

test.each(blocksIn("js"))("the program at $place prints what it says, and exits", ({ code, prints }) => {
  writeFileSync(join(folder, "main.mjs"), code);
  expectOutput(outputOfNode("main.mjs"), prints);
});

test.each(INTRODUCTIONS)("the command in %s names the bird", (page) => {
  const commands = read(page).match(/(?<=npx tensorlane )run [^`\n]+/g);
  expect(commands).not.toBeNull();
  const program = join(repository, JSON.parse(read("package.json")).bin.tensorlane);
  for (const command of commands) expect(outputOfNode(program, ...command.split(" "))).toContain("Ara macao");
});

test.each(blocksIn("html"))("the page at $place shows what it says", async ({ code, prints }) => {
  const built = readdirSync(join(repository, "dist"), { recursive: true }).filter((name) => /\.(js|wasm)$/.test(name));
  const files = [`${MODEL}.tflite`, "photo.jpg", ...built.map((name) => `node_modules/tensorlane/dist/${name}`)];
  const routes = Object.fromEntries(files.map((file) => [`/${file}`, readFileSync(join(folder, file))]));
  const server = await startServer({ isolated: false, routes: { ...routes, "/": code } });
  let browser;
  try {
    browser = await launchChromium();
    const page = await browser.open(server.url);
    expectOutput(await page.locator("output:not(:empty)").textContent({ timeout: 100_000 }), prints.trim());
  } finally {
    await Promise.all([browser?.close(), server.close()]);
  }
});
