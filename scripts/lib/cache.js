import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cache } from "./paths.js";
import { announce } from "./shell.js";

/** @param {string | Uint8Array} data */
export function sha256(data) {
  return createHash("sha256").update(data).digest("hex");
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
