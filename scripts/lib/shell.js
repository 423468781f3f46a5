import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { delimiter, join } from "node:path";
import { root } from "./paths.js";

/**
 * Runs a program with its output shown, and throws if it fails. Everything goes to stderr, because npm parses the
 * stdout of `npm pack --json`.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function run(program, args, options = {}) {
  const { status, signal, error } = spawnSync(program, args, { cwd: root, stdio: ["ignore", 2, 2], ...options });
  if (status !== 0) throw new Error(`${program} failed: ${error?.message ?? signal ?? `exit code ${status}`}`);
}

/**
 * Runs Jest, with further settings in its environment.
 * @param {Record<string, string>} settings
 * @param {string[]} args
 */
export function jest(settings, ...args) {
  run("npm", ["run", "--silent", "jest", "--", "--verbose=false", ...args], { env: { ...process.env, ...settings } });
}

/**
 * @param {string[]} names
 * @returns {string | undefined} the first of these programs that is on PATH
 */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.find((name) => folders.some((folder) => existsSync(join(folder, name))));
}

/**
 * Calls `work` on each item, with as many calls under way at once as there are cores.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => Promise<void>} work
 */
export async function onEveryCore(items, work) {
  const waiting = items.values();
  async function drain() {
    for (const item of waiting) await work(item);
  }
  await Promise.all(Array.from({ length: availableParallelism() }, drain));
}

/** @param {string} message */
export function announce(message) {
  // Jest would add a stack trace to what `console` prints.
  process.stderr.write(`==> ${message}\n`);
}

/**
 * Runs a script's body. A failure ends in one line, not a stack trace.
 * @param {() => void | Promise<void>} body
 */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    console.error(`error: ${error instanceof Error ? error.message : String(error)}`);
    process.exitCode = 1;
  }
}
