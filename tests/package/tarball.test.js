import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { createProject, execute, repository, SEGMENTED } from "./consumer.js";

const project = createProject();
const installed = join(project.folder, "node_modules/tensorlane");
const read = (path) => readFileSync(join(installed, path), "utf8");
const tool = (name, ...args) => execute(project.folder, join(repository, "node_modules/.bin", name), ...args);

const tarball = process.env.TENSORLANE_TARBALL;

let installLog;
beforeAll(() => {
  installLog = project.installTarball();
});
afterAll(project.remove);

test("the installed tarball runs a model", () => {
  expect(project.segment()).toEqual(SEGMENTED);
});

test("it brings no other package and runs no install script", () => {
  const { packages } = JSON.parse(readFileSync(join(project.folder, "package-lock.json"), "utf8"));
  expect(Object.keys(packages)).toEqual(["", "node_modules/tensorlane"]);
  const manifest = JSON.parse(read("package.json"));
  expect(Object.keys(manifest).filter((key) => /dependencies$/i.test(key))).toEqual(["devDependencies"]);
  expect(Object.keys(manifest.scripts).filter((name) => /^((pre|post)?install|prepare)$/.test(name))).toEqual([]);
  expect(installLog).not.toMatch(/script/i);
});

test("it holds only the build and its documents", () => {
  expect(readdirSync(installed).sort()).toEqual([
    "CHANGELOG.md",
    "LICENSE",
    "NOTICE",
    "README.md",
    "dist",
    "package.json",
  ]);
});

test("it holds our licence", () => {
  expect(read("LICENSE")).toMatch(/Apache License\s+Version 2\.0/);
});

const LICENSED = [
  ..."xnnpack pthreadpool fxdiv flatbuffers emscripten musl llvm onnxruntime-common".split(" "),
  ..."libjpeg-turbo ijg libpng zlib libwebp giflib".split(" "),
];

test.each(LICENSED)("it holds the licence of %s, which the notice names", (name) => {
  expect(read(`dist/licenses/${name}.txt`)).toMatch(/copyright/i);
  expect(read("NOTICE").toLowerCase()).toContain(name);
});

const NODE_TYPES = ["--types", "node", "--typeRoots", join(repository, "node_modules/@types")];

test.each([
  ["a bundled page", ["--lib", "es2022,dom", "--module", "preserve"]],
  ["Node, without the DOM's types", ["--lib", "es2022", "--module", "nodenext", ...NODE_TYPES]],
])("its types suit strict TypeScript for %s", (_name, settings) => {
  copyFileSync(new URL("fixtures/usage.ts", import.meta.url), join(project.folder, "usage.ts"));
  const strict = ["--strict", "--exactOptionalPropertyTypes", "--noUncheckedIndexedAccess", "--skipLibCheck", "false"];
  expect(tool("tsc", "--noEmit", "--target", "es2022", ...strict, ...settings, "usage.ts")).toBe("");
});

test.each([
  ["preserve", "program.ts"],
  ["nodenext", "program.cts"],
])("a program for onnxruntime-web compiles with its imports renamed, for the module kind %s", (kind, file) => {
  const program = readFileSync(new URL("fixtures/onnxruntime.ts", import.meta.url), "utf8");
  writeFileSync(join(project.folder, file), program.replaceAll("onnxruntime-web", "tensorlane/onnxruntime"));
  const settings = ["--strict", "--skipLibCheck", "false", "--lib", "es2022,dom", "--module", kind];
  expect(tool("tsc", "--noEmit", "--target", "es2022", ...settings, file)).toBe("");
});

test("publint finds nothing", () => {
  expect(tool("publint", "run", "--strict", tarball)).toContain("All good");
});

test("Are The Types Wrong finds nothing for ES modules", () => {
  expect(tool("attw", "--profile", "esm-only", "--no-definitely-typed", "--format", "ascii", tarball)).toContain(
    "tensorlane",
  );
});
