// Libraries that were written for onnxruntime, unchanged, on the tarball. Each must answer as it does on its own runtime.
import { copyFileSync, cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { optimumFolder } from "../onnx/optimum.js";
import { launchChromium } from "../support/browser.js";
import { onnxMiniLm } from "../support/hub.js";
import { sample } from "../support/sample.js";
import { startServer } from "../support/server.js";
import { createProject, execute, repository } from "./consumer.js";

const PACKAGES = [
  "@huggingface/transformers@4.3.2",
  "@ricky0123/vad-web@0.0.31",
  "onnxruntime-web@1.31.1",
  "vite@8.4.6",
];

const EXPORTED = { "text-classification": "distilbert", "image-classification": "resnet", "object-detection": "detr" };
const exportedTasks = sample(Object.keys(EXPORTED), 3, "transformers.js");

/** MiniLM takes the default options, which in a page choose its 8-bit file. The exports have only a float file. */
const MODELS = {
  "feature-extraction": {},
  ...Object.fromEntries(exportedTasks.map((task) => [task, { dtype: "fp32" }])),
};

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

/** Matches a value of the same form, whose numbers are within the tolerance. It refuses an empty list, which would prove nothing. */
function near(value, tolerance) {
  if (typeof value === "number") return expect.closeTo(value, -Math.log10(2 * tolerance));
  if (typeof value !== "object") return value;
  expect(Object.keys(value)).not.toEqual([]);
  const entries = Object.entries(value).map(([key, each]) => [key, near(each, tolerance)]);
  return Array.isArray(value) ? entries.map(([, each]) => each) : Object.fromEntries(entries);
}

const FLOAT = 1e-4;

test("transformers.js in Node needs only install(), and then loads no native addon of onnxruntime", () => {
  const [theirs, ours] = ["own", "tensorlane"].map((runtime) =>
    JSON.parse(execute(project.folder, process.execPath, "node.js", runtime, JSON.stringify(MODELS))),
  );
  expect(theirs.hasAddon).toBe(true);
  expect(ours).toEqual({ answers: near(theirs.answers, FLOAT), hasAddon: false });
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

  async function expectSameAnswers(path, ownPath, tolerance, models, ownModels = models) {
    const theirs = await visit(ownPath, ownModels);
    expect(theirs.runtimes).toEqual(["onnxruntime"]);
    expect(await visit(path, models)).toEqual({ answers: near(theirs.answers, tolerance), runtimes: ["tensorlane"] });
  }

  test.each(Object.entries(MODELS))(
    "transformers.js does %s with the alias, and the options %j",
    (task, options) =>
      expectSameAnswers("aliased/transformers.html", "own/transformers.html", FLOAT, { [task]: options }),
    600_000,
  );

  test(`transformers.js works with install(), and the device "auto"`, async () => {
    const [ours, theirs] = [{ device: "auto" }, { dtype: "fp32" }].map((options) => ({
      "feature-extraction": options,
    }));
    await expectSameAnswers("own/installed.html", "own/transformers.html", FLOAT, ours, theirs);
  });

  test("vad-web finds the same speech with the alias", () =>
    expectSameAnswers("aliased/vad.html", "own/vad.html", FLOAT));

  test("the alias keeps onnxruntime's wasm out of the build", () => {
    const emitted = (mode) => readdirSync(inProject("dist", mode, "assets")).filter((name) => name.startsWith("ort"));
    expect(emitted("own")).not.toEqual([]);
    expect(emitted("aliased")).toEqual([]);
  });
});
