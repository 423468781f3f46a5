// Finds the model corpus, which lies outside the repository because its models belong to their makers.

import { existsSync, readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const repository = fileURLToPath(new URL("../..", import.meta.url));

/** The corpus's folder. It may not exist: only the functions below need it, and they throw without it. */
export const corpusFolder = resolve(process.env.TENSORLANE_CORPUS || join(repository, "../shared/corpus"));

/** Small files that converters wrote, with a manifest like the corpus's. */
export const faultsFolder = join(corpusFolder, "../faults");

function corpusPath(path) {
  if (!existsSync(join(corpusFolder, "manifest.json"))) {
    throw new Error(
      `The model corpus is missing: ${corpusFolder} has no manifest.json. Set TENSORLANE_CORPUS to the corpus's folder.`,
    );
  }
  return join(corpusFolder, path);
}

const readManifest = () => JSON.parse(readFileSync(corpusPath("manifest.json"), "utf8"));

/** The names of the manifest's entries that `accepts` does. */
export const corpusNames = (accepts) =>
  readManifest()
    .filter(accepts)
    .map(({ name }) => name);

/**
 * A model's entry in the manifest, with the location of its file added.
 * @param {string} name
 * @returns {{ name: string, kinds: string[], cases: object[], path: string, url: string }}
 *   `path` is for Node, and `url` for a page of `startServer`.
 */
export function corpusModel(name) {
  const entry = readManifest().find((entry) => entry.name === name);
  if (!entry) throw new Error(`The corpus has no model named "${name}".`);
  if (entry.file) return { ...entry, path: corpusPath(entry.file), url: `/corpus/${entry.file}` };
  const installed = `node_modules/${entry.source.npm}/${entry.source.file}`;
  return { ...entry, path: join(repository, installed), url: `/${installed}` };
}

/** Reads a file that the manifest names: the `read` that the checker asks for. */
export const readCorpusFile = (path) => readFile(corpusPath(path));

/** The corpus's own judge: `{ checkModel, readTensors }`. */
export const importChecker = () => import(pathToFileURL(corpusPath("check.mjs")).href);
