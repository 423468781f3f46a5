// Finds the files that a TypeScript file imports, or that a C++ file includes.
import { posix } from "node:path";
import ts from "typescript";
import { ENTRIES, platformAliases } from "./entries.js";

/**
 * @param {string} text TypeScript, or a file of declarations
 * @returns {string[]} what it imports, re-exports or names in `import()`, even if only for a type
 */
export function specifiersIn(text) {
  return ts.preProcessFile(text).importedFiles.map(({ fileName }) => fileName);
}

const PLATFORMS = [platformAliases("browser"), platformAliases("node")];

/**
 * @param {string} file
 * @param {string} specifier
 * @returns {string[]} no file for a package or for the glue, and two for an alias that differs by platform
 */
function resolveImport(file, specifier) {
  if (specifier.startsWith(".")) return [posix.join(posix.dirname(file), specifier.replace(/(\.[jt]s)?$/, ".ts"))];
  const entry = ENTRIES.find(({ alias }) => alias === specifier);
  if (entry) return [`js/${entry.module}.ts`];
  return PLATFORMS.filter((aliases) => specifier in aliases).map((aliases) => posix.normalize(aliases[specifier]));
}

/**
 * Looks for each header where the compiler does. System headers and generated ones are not among the sources.
 * @param {string} file
 * @param {string} text
 * @param {Map<string, string>} sources
 */
function includesOf(file, text, sources) {
  return [...text.matchAll(/^\s*#\s*include\s*(["<])([^">]+)/gm)].flatMap(([, quote, header]) => {
    const folders = quote === '"' ? [posix.dirname(file), "src"] : ["src"];
    return folders.map((folder) => posix.join(folder, header)).find((path) => sources.has(path)) ?? [];
  });
}

/**
 * @param {Map<string, string>} sources the text of each file, by its path from the repository's root
 * @returns {Map<string, string[]>} the files that each depends on directly
 */
export function dependenciesOf(sources) {
  /** @type {(file: string, text: string) => string[]} */
  const find = (file, text) =>
    file.endsWith(".ts")
      ? specifiersIn(text).flatMap((specifier) => resolveImport(file, specifier))
      : includesOf(file, text, sources);
  return new Map([...sources].map(([file, text]) => [file, [...new Set(find(file, text))]]));
}
