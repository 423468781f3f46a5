// Libraries that were written for onnxruntime, unchanged, on the tarball. Each must answer as it does on its own runtime.
import { copyFileSync, cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { optimumFolder } from "../onnx/optimum.js";
import { launchChromium } from "../support/browser.js";
import { onnxMiniLm } from "../support/hub.js";
import { sample, sampleSeed } from "../support/sample.js";
import { startServer } from "../support/server.js";
import { createProject, execute, repository } from "./consumer.js";

const PACKAGES = [
  "@huggingface/transformers@4.3.2",
  "@ricky0123/vad-web@0.0.31",
  "onnxruntime-web@1.31.1",
  "vite@8.4.6",
];

const EXPORTED = { "text-classification": "distilbert", "image-classification": "resnet", "object-detection": "detr" };

/** A sample has one of the two classifiers, since the detector takes the longest to export and to run. */
const exportedTasks = sampleSeed
  ? sample(Object.keys(EXPORTED).slice(0, 2), 2, "transformers.js")
  : Object.keys(EXPORTED);
const TASKS = ["feature-extraction", ...exportedTasks];

const SPEECH = `<break time="1s"/>Hello there, can you hear me?<break time="3s"/>This is the second sentence.<break time="3s"/>`;

const project = createProject();
const inProject = (...path) => join(project.folder, ...path);

beforeAll(async () => {
  project.installTarball("--ignore-scripts", ...PACKAGES);
  cpSync(new URL("fixtures/clients", import.meta.url), project.folder, { recursive: true });
  mkdirSync(inProject("models"));
  copyFileSync(join(repository, "examples/cutout/astronaut.jpg"), inProject("models/photo.jpg"));
  execute(project.folder, "espeak-ng", "-m", "-w", "models/speech.wav", SPEECH);
  symlinkSync(await onnxMiniLm(), inProject("models/feature-extraction"));
  for (const task of exportedTasks) symlinkSync(await optimumFolder(EXPORTED[task]), inProject("models", task));
}, 1_800_000);
afterAll(project.remove);

/** Matches a value of the same form, whose numbers agree to four decimal places. It refuses an empty list, which would prove nothing. */
function near(value) {
  if (typeof value === "number") return expect.closeTo(value, 4);
  if (typeof value !== "object") return value;
  expect(Object.keys(value)).not.toEqual([]);
  const entries = Object.entries(value).map(([key, each]) => [key, near(each)]);
  return Array.isArray(value) ? entries.map(([, each]) => each) : Object.fromEntries(entries);
}

test("transformers.js in Node needs only install(), and then loads no native addon of onnxruntime", () => {
  const models = JSON.stringify(Object.fromEntries(TASKS.map((task) => [task, {}])));
  const [theirs, ours] = ["own", "tensorlane"].map((runtime) =>
    JSON.parse(execute(project.folder, process.execPath, "node.js", runtime, models)),
  );
  expect(theirs.hasAddon).toBe(true);
  expect(ours).toEqual({ answers: near(theirs.answers), hasAddon: false });
}, 600_000);

describe("in a page that Vite has built", () => {
  let browser, server;
  beforeAll(async () => {
    for (const mode of ["own", "aliased"])
      execute(project.folder, "npx", "--no-install", "vite", "build", "--mode", mode);
    const folders = {
      "/built/": inProject("dist"),
      "/models/": inProject("models"),
      "/vad/": inProject("node_modules/@ricky0123/vad-web/dist"),
    };
    [browser, server] = await Promise.all([launchChromium(), startServer({ folders })]);
  }, 600_000);
  afterAll(() => Promise.all([browser?.close(), server?.close()]));

  /** Gives a page's answers, and whose wasm it has fetched. It may ask no other server for anything. */
  async function visit(path, models) {
    const first = server.requests.length;
    const page = await browser.open(server.url);
    const elsewhere = [];
    await page.route(
      ({ origin }) => origin !== server.url,
      (route) => (elsewhere.push(route.request().url()), route.abort()),
    );
    await page.goto(`${server.url}/built/${path}`);
    if (path === "own/transformers.html") await page.evaluate(() => globalThis.forgetCdn());
    const answers = await page.evaluate((models) => globalThis.run(models), models).finally(() => page.close());
    expect(elsewhere).toEqual([]);
    const wasm = server.requests.slice(first).filter((each) => /\.wasm$|ort-wasm/.test(each));
    return {
      answers,
      runtimes: [...new Set(wasm.map((each) => (/ort-wasm/.test(each) ? "onnxruntime" : "tensorlane")))],
    };
  }

  async function expectSameAnswers(path, ownPath, models, ownModels = models) {
    const theirs = await visit(ownPath, ownModels);
    expect(theirs.runtimes).toEqual(["onnxruntime"]);
    expect(await visit(path, models)).toEqual({ answers: near(theirs.answers), runtimes: ["tensorlane"] });
  }

  // A page's default is a model's 8-bit file, which the exports lack.
  test.each(exportedTasks)(
    "transformers.js does %s with the alias",
    (task) => expectSameAnswers("aliased/transformers.html", "own/transformers.html", { [task]: { dtype: "fp32" } }),
    600_000,
  );

  // One activation that rounds the other way changes all that follows, so onnxruntime differs from itself by about as much as
  // quantization costs. What can be required is that it costs the same here. The margin is for the luck of those roundings.
  test("transformers.js extracts features with the alias and its default options, from the 8-bit file", async () => {
    const extract = async (path, options) => {
      const { answers, runtimes } = await visit(path, { "feature-extraction": options });
      return { features: answers["feature-extraction"].flat(), runtimes };
    };
    const exact = await extract("own/transformers.html", { dtype: "fp32" });
    const theirs = await extract("own/transformers.html", {});
    const ours = await extract("aliased/transformers.html", {});
    const errorOf = ({ features }) => Math.hypot(...exact.features.map((value, index) => value - features[index]));
    expect(ours.runtimes).toEqual(["tensorlane"]);
    expect(errorOf(ours) / errorOf(theirs)).toBeGreaterThan(0.8);
    expect(errorOf(ours) / errorOf(theirs)).toBeLessThan(1.2);
  });

  test(`transformers.js works with install(), and the device "auto"`, async () => {
    const [ours, theirs] = [{ device: "auto" }, { dtype: "fp32" }].map((options) => ({
      "feature-extraction": options,
    }));
    await expectSameAnswers("own/installed.html", "own/transformers.html", ours, theirs);
  });

  test("vad-web finds the same speech with the alias", () => expectSameAnswers("aliased/vad.html", "own/vad.html"));

  test("the alias keeps onnxruntime's wasm out of the build", () => {
    const emitted = (mode) => readdirSync(inProject("dist", mode, "assets")).filter((name) => name.startsWith("ort"));
    expect(emitted("own")).not.toEqual([]);
    expect(emitted("aliased")).toEqual([]);
  });
});
