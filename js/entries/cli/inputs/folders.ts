// Finds the input files in the folders that the user names.
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, join, parse } from "node:path";
import { quoted } from "../../../errors.js";
import { badInput, type Failure } from "../failure.js";
import { cannotRead } from "../files.js";
import { warn } from "../terminal.js";

export interface Kind {
  plural: string;
  extensions: RegExp;
}

/** Formats that cannot be decoded are here too, so that their files are reported and not passed over. */
export const IMAGES: Kind = {
  plural: "images",
  extensions: /\.(jpe?g|jfif|png|webp|gif|bmp|avif|hei[cf]|tiff?|jxl)$/i,
};
export const SOUNDS: Kind = { plural: "sounds", extensions: /\.(wave?|mp3|flac|ogg|opus|m4a|aac|aiff?)$/i };
export const ARRAYS: Kind = { plural: ".npy or .json files", extensions: /\.(npy|json)$/i };

export interface Listed {
  path: string;
  /** Its path within the folder that was named, or else its base name, without an extension. */
  title: string;
  /** If it is a folder that gives no files, this says why. */
  failure?: Failure;
}

export const isFolder = (path: string): Promise<boolean> =>
  stat(path).then(
    (stats) => path !== "-" && stats.isDirectory(),
    () => false,
  );

const titleOf = (path: string) => join(parse(path).dir, parse(path).name);

const realOf = (path: string) => realpath(path).catch(() => undefined);

/** Gives the files within a folder, at any depth. Hidden names and links to folders are left out, and so is `skipped`. */
async function walk(root: string, within: string, skipped: string | undefined): Promise<Listed[]> {
  const folder = within ? join(root, within) : root;
  if (within && skipped !== undefined && (await realOf(folder)) === skipped) return [];
  let entries;
  try {
    entries = await readdir(folder, { withFileTypes: true });
  } catch (error) {
    return [{ path: folder, title: "", failure: cannotRead(folder, error) }];
  }
  const found: Listed[][] = [];
  for (const entry of entries.filter(({ name }) => !name.startsWith("."))) {
    const [inner, path] = [join(within, entry.name), join(folder, entry.name)];
    if (entry.isDirectory()) found.push(await walk(root, inner, skipped));
    else if (entry.isFile() || (entry.isSymbolicLink() && !(await isFolder(path))))
      found.push([{ path, title: titleOf(inner) }]);
  }
  return found.flat();
}

/** Gives a folder's files of the first of the `kinds` that it has. A folder of photos often has notes or labels too. */
async function listFolder(folder: string, kinds: readonly Kind[], skipped: string | undefined): Promise<Listed[]> {
  const all = (await walk(folder, "", skipped)).sort((a, b) => (a.path < b.path ? -1 : 1));
  const kind = kinds.find(({ extensions }) => all.some(({ path, failure }) => !failure && extensions.test(path)));
  const listed = all.filter(({ path, failure }) => failure ?? kind?.extensions.test(path));
  if (listed.length === 0) {
    const wanted = kinds.map(({ plural }) => plural).join(", nor ");
    return [{ path: folder, title: "", failure: badInput(`The folder ${quoted(folder)} has no ${wanted}`) }];
  }
  const others = all.length - listed.length;
  if (others > 0) warn(`${others} file(s) in ${quoted(folder)} have other extensions, and are left out`);
  return listed;
}

/** Replaces each folder with its files, in the order of their paths. Files in the folder `results` are not inputs. */
export async function listFiles(
  operands: readonly string[],
  kinds: readonly Kind[],
  results: string | undefined,
): Promise<Listed[]> {
  const skipped = results === undefined ? undefined : await realOf(results);
  const lists: Listed[][] = [];
  for (const operand of operands) {
    if (await isFolder(operand)) lists.push(await listFolder(operand, kinds, skipped));
    else lists.push([{ path: operand, title: operand === "-" ? "input" : titleOf(basename(operand)) }]);
  }
  return lists.flat();
}
