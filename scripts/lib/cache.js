import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cache, root } from "./paths.js";
import { announce } from "./shell.js";

/** @param {string | Uint8Array} data */
export function sha256(data) {
  return createHash("sha256").update(data).digest("hex");
}

/**
 * @param {string} path a file or a folder
 * @returns {string[]} the files there, other than hidden ones
 */
function listFiles(path) {
  if (!statSync(resolve(root, path)).isDirectory()) return [path];
  const names = readdirSync(resolve(root, path)).filter((name) => !name.startsWith("."));
  return names.sort().flatMap((name) => listFiles(join(path, name)));
}

/**
 * Digests the names and contents of files, and of all that is in folders.
 * @param {string[]} paths Those that are relative to the repository give the same digest in every checkout.
 */
export function digestOfFiles(...paths) {
  const files = paths.flatMap(listFiles);
  return sha256(files.map((file) => file + sha256(readFileSync(resolve(root, file)))).join());
}

/**
 * Gives a folder of the cache, which `fill` fills the first time. An interrupted fill starts again from nothing.
 * Folders are filled in place, since toolchains record their own paths.
 * @param {string} name
 * @param {unknown} key everything that the contents depend on
 * @param {(folder: string) => void | Promise<void>} fill
 * @returns {Promise<string>}
 */
export async function cached(name, key, fill) {
  const folder = join(cache, `${name}-${sha256(JSON.stringify(key)).slice(0, 12)}`);
  const stamp = join(folder, ".complete");
  if (existsSync(stamp)) return folder;
  mkdirSync(cache, { recursive: true });
  const lock = `${folder}.lock`;
  await acquire(lock);
  try {
    if (!existsSync(stamp)) {
      rmSync(folder, { recursive: true, force: true });
      await fill(folder);
      writeFileSync(stamp, "");
    }
  } finally {
    rmSync(lock, { force: true });
  }
  return folder;
}

/**
 * Notes that a folder of the cache was used, and deletes all but the most recently used folders of its name.
 * @param {string} folder what `cached` gave
 * @param {number} count how many to keep
 */
export function keepLastUsed(folder, count) {
  const now = new Date();
  utimesSync(join(folder, ".complete"), now, now);
  const prefix = basename(folder).replace(/\w+$/, "");
  const siblings = readdirSync(cache)
    .filter((name) => name.startsWith(prefix) && !name.endsWith(".lock"))
    .map((name) => ({ name, stamp: statSync(join(cache, name, ".complete"), { throwIfNoEntry: false }) }))
    .flatMap(({ name, stamp }) => (stamp ? [{ name, used: stamp.mtimeMs }] : []));
  for (const { name } of siblings.sort((a, b) => b.used - a.used).slice(count)) {
    // The stamp goes first, so that a folder that is half deleted does not pass for complete.
    rmSync(join(cache, name, ".complete"), { force: true });
    rmSync(join(cache, name), { recursive: true, force: true });
  }
}

/**
 * Takes a lock file, waiting while the process that wrote it lives.
 * @param {string} lock
 */
async function acquire(lock) {
  for (let attempt = 0; ; attempt++) {
    try {
      writeFileSync(lock, String(process.pid), { flag: "wx" });
      return;
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EEXIST") throw error;
    }
    if (attempt === 1) announce(`Waiting for another build, which holds ${lock}`);
    await sleep(500);
    try {
      process.kill(Number(readFileSync(lock, "utf8")), 0);
    } catch {
      rmSync(lock, { force: true });
    }
  }
}
