// A user's project, in a temporary folder from which nothing of the checkout can be imported.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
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
 * Throws, with all that the program printed, unless it succeeds.
 * @param {{ cwd: string, env?: object, timeout?: number }} settings where `env` is added to the environment
 * @param {string} program
 * @param {string[]} args
 * @returns {{ stdout: string, stderr: string }}
 */
export function executeWith(settings, program, ...args) {
  const options = { encoding: "utf8", timeout: 1_800_000, ...settings, env: { ...env, ...settings.env } };
  const { status, stdout, stderr, error } = spawnSync(program, args, options);
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} failed: ${error ?? ""}\n${stdout}\n${stderr}`);
  return { stdout, stderr };
}

/** As `executeWith`, for a program that needs only a folder. Gives its standard output. */
export const execute = (cwd, program, ...args) => executeWith({ cwd }, program, ...args).stdout;

/** Starts a program that runs until `stop`, which also stops the programs that it has started. */
export function start(settings, program, ...args) {
  const options = { ...settings, env: { ...env, ...settings.env }, stdio: ["ignore", "pipe", "pipe"], detached: true };
  const child = spawn(program, args, options);
  const exit = once(child, "exit");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  const failure = exit.then(() => Promise.reject(new Error(`${program} ended:\n${output}`)));
  failure.catch(() => {});
  /** Settles as the promise does, unless the program ends first. */
  const during = (promise) => Promise.race([promise, failure]);
  return {
    pid: String(child.pid),
    during,
    async printed(pattern) {
      while (!pattern.test(output)) await during(once(child.stdout, "data"));
    },
    async stop() {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid);
      await exit;
    },
  };
}

export function createProject() {
  const folder = mkdtempSync(join(tmpdir(), "tensorlane-consumer-"));
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  return {
    folder,
    /** @param {string[]} args */
    install: (...args) => execute(folder, "npm", "install", "--no-audit", "--no-fund", ...args),

    /** Installs what pack.js made, with some other packages. Gives what npm printed. */
    installTarball(...others) {
      const args = [...(others.length > 0 ? others : ["--offline"]), process.env.TENSORLANE_TARBALL];
      const { stdout, stderr } = executeWith({ cwd: folder }, "npm", "install", "--no-audit", "--no-fund", ...args);
      return stdout + stderr;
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

    remove: () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }),
  };
}

/** What `segment` gives if the package works. */
export const SEGMENTED = { backend: "wasm", threads: 2, shape: [1, 256, 256, 1], agreesWithReference: true };
