// The files of the option `cache`, in a folder on disk.
import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { TensorlaneError } from "../errors.js";
import type { Store } from "./types.js";

const UNFINISHED = ".part";
/** An unfinished file that is older than this was left by a process that died. */
const WRITING_MILLISECONDS = 600_000;

async function isBeingWritten(path: string): Promise<boolean> {
  if (!path.endsWith(UNFINISHED)) return false;
  const status = await stat(path).catch(() => undefined);
  return !status || Date.now() - status.mtimeMs < WRITING_MILLISECONDS;
}

export function storeFor(cache: true | string): Store {
  if (cache === true)
    throw new TensorlaneError("invalid-option", `In Node the option "cache" must be the path of a folder, or false`);
  const root = resolve(cache);
  return {
    read: (folder, name) => readFile(join(root, folder, name)),
    async write(folder, name, bytes) {
      await mkdir(join(root, folder), { recursive: true });
      const unfinished = join(root, folder, randomUUID() + UNFINISHED);
      try {
        await writeFile(unfinished, bytes);
        await rename(unfinished, join(root, folder, name));
      } finally {
        await rm(unfinished, { force: true });
      }
    },
    async prune(folder, kept) {
      for (const name of await readdir(join(root, folder))) {
        const path = join(root, folder, name);
        if (!kept.includes(name) && !(await isBeingWritten(path))) await rm(path, { force: true, recursive: true });
      }
    },
  };
}
