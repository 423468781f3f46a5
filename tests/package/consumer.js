// A user's project, in a temporary folder from which nothing of the checkout can be imported.
import { spawnSync } from "node:child_process";
import { copyFileSync, cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { NEGATE } from "../support/tflite.js";

export const repository = fileURLToPath(new URL("../..", import.meta.url));

// npm hands its settings down to scripts, and a user's shell has none of them.
const fromNpm = /^npm_(package_|lifecycle_|command$|config_(local_prefix|loglevel)$)/;
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !fromNpm.test(name)));

/**
 * @param {string} cwd
 * @param {string} program
 * @param {string[]} args
 * @returns {string} its standard output. Throws, with all that it printed, unless it succeeds.
 */
export function execute(cwd, program, ...args) {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    cwd,
    env,
    encoding: "utf8",
    timeout: 1_800_000,
  });
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} failed: ${error ?? ""}\n${stdout}\n${stderr}`);
  return stdout;
}

export function createProject() {
  const folder = mkdtempSync(join(tmpdir(), "tensorlane-consumer-"));
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  return {
    folder,
    /** @param {string[]} args */
    install: (...args) => execute(folder, "npm", "install", "--no-audit", "--no-fund", ...args),

    /** Packs the checkout, and installs that with some other packages. Gives the tarball's path. */
    installTarball(...others) {
      const packed = execute(repository, "npm", "pack", "--json", "--pack-destination", folder);
      const tarball = join(folder, JSON.parse(packed)[0].filename);
      this.install(...(others.length > 0 ? others : ["--offline"]), tarball);
      return tarball;
    },

    /** Adds the files of fixtures/pages, and the model that they load. */
    addPages() {
      cpSync(new URL("fixtures/pages", import.meta.url), folder, { recursive: true });
      writeFileSync(join(folder, "negate.tflite"), NEGATE);
    },

    /** @returns {object} what fixtures/segment.js prints there */
    segment(node = process.execPath, ...flags) {
      const model = join(repository, "node_modules/@mediapipe/selfie_segmentation/selfie_segmentation.tflite");
      copyFileSync(new URL("fixtures/segment.js", import.meta.url), join(folder, "segment.js"));
      return JSON.parse(execute(folder, node, ...flags, "segment.js", model));
    },

    remove: () => rmSync(folder, { recursive: true, force: true }),
  };
}

/** What `segment` gives if the package works. */
export const SEGMENTED = { backend: "wasm", threads: 2, shape: [1, 256, 256, 1], agreesWithReference: true };
