// The tarball in Bun, Deno and workerd, and in a bundle for Node that is one file.
import { cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { createProject, execute, executeWith, repository } from "./consumer.js";
import { addHostPrograms, everythingWith } from "./everything.js";

const PACKAGES = ["bun@1.5.0", "deno@2.9.6", "workerd@1.20261211.1"];

const project = createProject();
const inProject = (...path) => join(project.folder, ...path);
const elsewhere = mkdtempSync(join(tmpdir(), "tensorlane-bundle-"));

beforeAll(() => {
  project.installTarball("--ignore-scripts", ...PACKAGES);
  addHostPrograms(project.folder);
}, 600_000);
afterAll(() => {
  project.remove();
  rmSync(elsewhere, { recursive: true });
});

/** Without their install scripts, these programs stay in a package for this platform. */
const programIn = (scope, path) =>
  inProject("node_modules", scope, readdirSync(inProject("node_modules", scope))[0], path);

const esbuild = (...args) =>
  execute(project.folder, join(repository, "node_modules/.bin/esbuild"), "--bundle", ...args);

function bundleForNode(entry, format, name) {
  const flags = ["--platform=node", "--target=node20", `--format=${format}`, "--loader:.wasm=binary"];
  esbuild(entry, ...flags, `--outfile=${join(elsewhere, name)}`);
}

test.each([
  ["Bun", "@oven", "bin/bun", ["--no-install"]],
  ["Deno", "@deno", "deno", ["run", "--allow-read"]],
])("%s runs it", (_name, scope, path, args) => {
  const env = { DO_NOT_TRACK: "1", DENO_NO_UPDATE_CHECK: "1", DENO_DIR: inProject(".deno") };
  const { stdout, stderr } = executeWith(
    { cwd: project.folder, env, timeout: 60_000 },
    programIn(scope, path),
    ...args,
    "script.js",
  );
  expect([JSON.parse(stdout), stderr]).toEqual([everythingWith(2), ""]);
});

/** What fixtures/hosts/given.js gives. */
const givenWasm = (whyNoWorker) => ({
  before: { code: "backend-unavailable", message: expect.stringContaining("configure({ wasm })") },
  loaded: { last: -4, threads: 1 },
  inWorker: { code: "backend-unavailable", message: expect.stringMatching(whyNoWorker) },
  built: { last: -4, threads: 1 },
  pixel: [10, 20, 30, 255],
  simd: true,
});

test.each([
  ["cjs", "bundle.cjs"],
  ["esm", "bundle.mjs"],
])("a one-file bundle for Node runs it, as %s", (format, name) => {
  bundleForNode("one-file.js", format, name);
  const printed = execute(
    elsewhere,
    process.execPath,
    name,
    inProject("public/negate.tflite"),
    inProject("public/pixel.png"),
  );
  expect(JSON.parse(printed)).toEqual(givenWasm(/node\.worker\.js.*locateFile/));
});

test("such a bundle has threads and a worker once it is told where their scripts are", () => {
  const code = `
    import { configure, loadModel } from "tensorlane";
    import bytes from "tensorlane/wasm/fixed.wasm";
    configure({ wasm: new WebAssembly.Module(bytes) });
    configure({ locateFile: (name) => "copies/" + name });
    loadModel(process.argv[2], { threads: 2, worker: true }).then(({ placement }) => console.log(placement.threads));`;
  writeFileSync(inProject("told.js"), code);
  bundleForNode("told.js", "cjs", "told.cjs");
  for (const name of ["node.thread.js", "node.worker.js"])
    cpSync(inProject("node_modules/tensorlane/dist", name), join(elsewhere, "copies", name));
  expect(execute(elsewhere, process.execPath, "told.cjs", inProject("public/negate.tflite"))).toBe("2\n");
});

/** Its `fetch` reads a folder, and its network allows nothing. */
const workerdConfiguration = (variant, date) => `
using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (services = [
  (name = "main", worker = (
    compatibilityDate = "${date}",
    globalOutbound = "files",
    bindings = [(name = "self", service = "main")],
    modules = [
      (name = "worker.js", esModule = embed "workerd.bundle.js"),
      (name = "core.wasm", wasm = embed "node_modules/tensorlane/dist/wasm/${variant}.wasm"),
      (name = "pixels.wasm", wasm = embed "node_modules/tensorlane/dist/wasm/pixels.wasm"),
    ],
  )),
  (name = "files", disk = "public"),
  (name = "internet", network = (allow = [])),
]);`;

test.each([
  ["relaxed", "2026-12-01"],
  ["fixed", "2026-12-01"],
  ["plain", "2025-08-15"],
])("workerd runs it, given %s.wasm, at the compatibility date %s", (variant, date) => {
  esbuild(
    "workerd.js",
    "--format=esm",
    "--conditions=workerd,worker",
    "--external:core.wasm",
    "--external:pixels.wasm",
    "--outfile=workerd.bundle.js",
  );
  writeFileSync(inProject("workerd.capnp"), workerdConfiguration(variant, date));
  const printed = execute(project.folder, programIn("@cloudflare", "bin/workerd"), "test", "workerd.capnp");
  expect(JSON.parse(printed)).toEqual({ ...givenWasm(/Workers cannot be started/), answers: [-4, -4, -4] });
});
