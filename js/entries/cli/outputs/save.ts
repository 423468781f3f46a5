// Writes results to files.
import { access, constants, mkdir, readlink, realpath, stat, writeFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import type { Tensor } from "../../../types.js";
import { writeNpy } from "../formats/npy.js";
import { nameClaimer, stemOfOutput } from "./names.js";
import { cannotWrite, type Contents, replaceFiles } from "./replace.js";

/**
 * Such a path names a file descriptor that the process has open, which must not be replaced even if it is a regular
 * file.
 */
const DESCRIPTORS = /^\/(dev\/(std(out|err)$|fd\/)|proc\/)/;

/** Follows symbolic links, even to a file that does not exist yet. The links must not form a loop. */
async function destinationOf(path: string): Promise<string> {
  const target = await readlink(path).catch(() => undefined);
  // `join` would resolve ".." without regard to the links before it.
  if (target !== undefined) return destinationOf(isAbsolute(target) ? target : dirname(path) + sep + target);
  return path.endsWith(sep) ? path : join(await realpath(dirname(path)), basename(path));
}

/** Gives the file that a path leads to, or nothing if that is a device or a pipe, which has no contents to keep. */
async function fileAt(path: string): Promise<string | undefined> {
  const stats = await stat(path).catch((error: unknown) => {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  });
  if (DESCRIPTORS.test(path) || (stats && !stats.isFile())) return undefined;
  // Renaming would replace even a read-only file, so check that it is writable.
  if (stats) await access(path, constants.W_OK);
  return destinationOf(path);
}

/** Writes to a path that the user gave, and follows a link there. A failure leaves an existing file as it was. */
export async function saveWhole(name: string, bytes: Contents): Promise<void> {
  const fail = (error: unknown) => {
    throw cannotWrite(name, error);
  };
  const path = await fileAt(name).catch(fail);
  await (path === undefined
    ? writeFile(name, bytes).catch(fail)
    : replaceFiles([{ path, name, contents: () => bytes }]));
}

export async function saveArray(path: string, tensor: Tensor): Promise<void> {
  await saveWhole(path, writeNpy(tensor));
}

export async function makeFolder(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true }).catch((error: unknown) => {
    throw cannotWrite(folder, error);
  });
}

/**
 * Writes each output, and gives their paths in order. The model chooses the names, so a link with such a name is not
 * followed. A name is passed over if its path `isKept`.
 */
export async function saveOutputs(
  folder: string,
  outputs: readonly { name: string; tensor: Tensor }[],
  isKept?: (path: string) => boolean,
): Promise<string[]> {
  await makeFolder(folder);
  const claim = nameClaimer();
  const pathOf = (stem: string) => join(folder, `${stem}.npy`);
  const files = outputs.map(({ name, tensor }) => {
    const path = pathOf(claim(stemOfOutput(name), isKept && ((stem) => isKept(pathOf(stem)))));
    return { path, name: path, contents: () => writeNpy(tensor) };
  });
  await replaceFiles(files);
  return files.map(({ path }) => path);
}
