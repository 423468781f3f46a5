// Finds the input files in the folders that the user names.
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, join, parse } from "node:path";
import { quoted } from "../../../errors.js";
import { badInput, Failure, systemMessage } from "../failure.js";
import { warn } from "../terminal.js";

/** Formats that cannot be decoded are here too, so that their files are reported and not passed over. */
export const IMAGES = /\.(jpe?g|jfif|png|webp|gif|bmp|avif|hei[cf]|tiff?|jxl)$/i;
export const SOUNDS = /\.(wave?|mp3|flac|ogg|opus|m4a|aac|aiff?)$/i;
export const ARRAYS = /\.(npy|json)$/i;

export interface Listed {
  path: string;
  /** Its path within the folder that was named, or else its base name, without an extension. */
  title: string;
}

export const isFolder = (path: string): Promise<boolean> =>
  stat(path).then(
    (stats) => path !== "-" && stats.isDirectory(),
    () => false,
  );

const titleOf = (path: string) => join(parse(path).dir, parse(path).name);

const realOf = (path: string) => realpath(path).catch(() => undefined);

/** Gives the paths within a folder, at any depth. Hidden names and links to folders are left out, and so is `skipped`. */
async function walk(root: string, within: string, skipped: string | undefined): Promise<string[]> {
  const folder = join(root, within);
  if (within && skipped !== undefined && (await realOf(folder)) === skipped) return [];
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
    throw new Failure("fetch-failed", `Cannot read ${quoted(folder)}: ${systemMessage(error)}`);
  });
  const found: string[][] = [];
  for (const entry of entries.filter(({ name }) => !name.startsWith("."))) {
    const path = join(within, entry.name);
    if (entry.isDirectory()) found.push(await walk(root, path, skipped));
    else if (entry.isFile() || (entry.isSymbolicLink() && !(await isFolder(join(root, path))))) found.push([path]);
  }
  return found.flat();
}

/**
 * Replaces each folder with its files of the first of the `kinds` that it has, in the order of their paths. A folder of
 * photos often has notes or labels too. Files in the folder `results` are not inputs.
 */
export async function listFiles(
  operands: readonly string[],
  kinds: readonly RegExp[],
  results: string | undefined,
): Promise<Listed[]> {
  const skipped = results === undefined ? undefined : await realOf(results);
  const lists: Listed[][] = [];
  for (const operand of operands) {
    if (!(await isFolder(operand))) {
      lists.push([{ path: operand, title: operand === "-" ? "input" : titleOf(basename(operand)) }]);
      continue;
    }
    const all = (await walk(operand, "", skipped)).sort();
    const paths = kinds.map((kind) => all.filter((path) => kind.test(path))).find(({ length }) => length > 0);
    if (!paths) throw badInput(`The folder ${quoted(operand)} has no file whose extension is that of an input`);
    const others = all.length - paths.length;
    if (others > 0) warn(`${others} file(s) in ${quoted(operand)} have other extensions, and are left out`);
    lists.push(paths.map((path) => ({ path: join(operand, path), title: titleOf(path) })));
  }
  return lists.flat();
}
