// The tarball in the ways in which Node programs take it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { condaPrefix } from "../../scripts/lib/packages.js";
import { tinyEncoder, TORCH } from "../support/torch-fixtures.js";
import { errorOf, floatsOf } from "../support/torch-trials.js";
import { createProject, execute, repository, SEGMENTED } from "./consumer.js";
import { addHostPrograms, everythingWith } from "./everything.js";

const NEWEST_NODE = "nodejs=26.10.0";

const project = createProject();
const write = (name, text) => writeFileSync(join(project.folder, name), text);
const node = (...args) => execute(project.folder, process.execPath, ...args);

beforeAll(() => {
  project.installTarball();
  project.addPages();
  addHostPrograms(project.folder);
});
afterAll(project.remove);

const NEGATION = `
  const model = await require("tensorlane").loadModel("negate.tflite", { threads: 2, worker: true });
  const { y } = await model.run(Float32Array.of(1, 2, 3, 4));
  const found = [y.data[3], model.placement.threads, typeof require("tensorlane/vision").classify];`;

test("the newest Node runs it", async () => {
  expect(project.segment(join(await condaPrefix("node", [NEWEST_NODE]), "bin/node"))).toEqual(SEGMENTED);
}, 600_000);

test("the newest Node runs every entry point, under a limit on its address space", async () => {
  const newest = join(await condaPrefix("node", [NEWEST_NODE]), "bin/node");
  const printed = execute(project.folder, "prlimit", `--as=${9 * 2 ** 30}`, newest, "script.js");
  expect(JSON.parse(printed)).toEqual(everythingWith(2));
}, 600_000);

test.each([[[]], [["--no-experimental-require-module"]]])("require() works, with the flags %j", (flags) => {
  write("old.cjs", `(async () => { ${NEGATION} console.log(JSON.stringify(found)); })();`);
  expect(JSON.parse(node(...flags, "old.cjs"))).toEqual([-4, 2, "function"]);
});

test.each([[[]], [["--no-experimental-require-module"]]])("a required encoder embeds, with the flags %j", (flags) => {
  const [[text, expected]] = TORCH.encoders.embedder.embeddings;
  const code = `
    require("tensorlane/bert").loadBert(process.argv[1])
      .then((bert) => bert.embed([process.argv[2]]))
      .then(([vector]) => console.log(JSON.stringify([...vector])));`;
  const vector = JSON.parse(node(...flags, "-e", code, tinyEncoder("embedder"), text));
  expect(errorOf(vector, floatsOf(expected))).toBeLessThan(1e-5);
});

test.each([[[]], [["--no-experimental-require-module"]]])("a required exporter works, with the flags %j", (flags) => {
  const code = `
    const { exportTosa } = require("tensorlane/tosa");
    exportTosa("negate.tflite").then((bytes) => console.log(String.fromCharCode(...bytes.subarray(4, 8))))
      .then(() => exportTosa("package.json"))
      .catch((error) => console.log(error instanceof require("tensorlane").TensorlaneError));`;
  expect(node(...flags, "-e", code)).toBe("TOSA\ntrue\n");
});

test("Jest runs it without settings", () => {
  write("user.test.cjs", `test("negates", async () => { ${NEGATION} expect(found).toEqual([-4, 2, "function"]); });`);
  const report = node(join(repository, "node_modules/jest/bin/jest.js"), "--json");
  expect(JSON.parse(report)).toMatchObject({ numPassedTests: 1, numFailedTests: 0 });
});

test("it runs where nothing may be written", async () => {
  const newest = join(await condaPrefix("node", [NEWEST_NODE]), "bin/node");
  expect(project.segment(newest, "--permission", "--allow-fs-read=*", "--allow-worker")).toEqual(SEGMENTED);
}, 600_000);

test("a server may import the browser's build, which then does nothing", () => {
  const code = `
    const before = Reflect.ownKeys(globalThis).length;
    const { loadModel } = await import("./node_modules/tensorlane/dist/browser.js");
    const { classify } = await import("./node_modules/tensorlane/dist/browser.vision.js");
    console.log(typeof loadModel, typeof classify, Reflect.ownKeys(globalThis).length - before);`;
  expect(node("--input-type=module", "-e", code)).toBe("function function 0\n");
});

test("the command is installed", () => {
  const output = execute(project.folder, "npx", "--no-install", "tensorlane", "inspect", "negate.tflite");
  expect(output).toContain("NEG");
});
