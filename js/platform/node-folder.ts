// Finds a file in a model's folder on disk, where a symbolic link could lead anywhere.
import { realpath, stat } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import { fileURLToPath } from "node:url";

async function resolve(path: string): Promise<string | undefined> {
  try {
    return await realpath(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

/**
 * Gives the file's real path, or nothing if that is outside the folder or is no regular file. A model that is itself a link
 * has a second folder, where the link leads. Hugging Face's cache is so: the files of a snapshot are all links into "blobs".
 */
export async function findInFolder(model: string | URL, parts: readonly string[]): Promise<string | undefined> {
  const path = typeof model === "string" ? model : fileURLToPath(model);
  // A pipe, such as /dev/stdin, has no folder of its own.
  if (!(await stat(path)).isFile()) return undefined;
  const folders = [await realpath(dirname(path)), dirname(await realpath(path))].filter((folder) => folder !== "/dev");
  for (const folder of folders) {
    const found = await resolve(join(folder, ...parts));
    if (found === undefined) continue;
    const isInside = folders.some((each) => found.startsWith(join(each, sep)));
    return isInside && (await stat(found)).isFile() ? found : undefined;
  }
  throw new Error(`no such file in ${dirname(path)}`);
}
