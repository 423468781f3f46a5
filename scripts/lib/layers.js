// Checks that the C++ and the TypeScript keep to their layers, and that nothing depends on itself through other files or folders.
import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { dependenciesOf } from "./imports.js";
import { root } from "./paths.js";

// Each layer lists the layers directly below it, and may use those and all that they may use. A name that ends in a slash is a whole
// folder. "*/" makes a separate layer of each folder there, and those may use each other only if they list themselves.
// A file belongs to the layer that names it without a "*", if there is one.

const CPP_LAYERS = {
  "src/base/": [],
  "src/pixels/": ["src/base/"],
  "src/graph/": ["src/base/"],
  "src/numerics/": ["src/graph/"],
  "src/ops/": ["src/numerics/"],
  "src/layers/": ["src/ops/"],
  "src/passes/": ["src/ops/"],
  // The headers directly in formats/ and backends/ are interfaces. The sources beside them hold the tables of implementations.
  "src/formats/*.h": ["src/layers/", "src/passes/"],
  "src/formats/*/": ["src/formats/*.h"],
  "src/formats/*.cpp": ["src/formats/*/"],
  "src/backends/*.h": ["src/layers/", "src/passes/"],
  "src/backends/reference/": ["src/backends/*.h"],
  "src/backends/cpu/": ["src/backends/reference/"],
  "src/backends/*/": ["src/backends/reference/"],
  "src/backends/*.cpp": ["src/backends/cpu/", "src/backends/*/"],
  "src/runtime/": ["src/formats/*.h", "src/backends/cpu/"],
  "src/export/": ["src/runtime/"],
  "bindings/": ["src/export/", "src/pixels/", "src/formats/*/", "src/backends/*/"],
};

const JS_LAYERS = {
  "js/errors.ts": [],
  "js/util/": ["js/errors.ts"],
  "js/idl/": ["js/util/"],
  "js/types.ts": ["js/idl/"],
  "js/tensor/": ["js/types.ts"],
  "js/platform/": ["js/types.ts"],
  "js/io/": ["js/platform/", "js/tensor/"],
  "js/wasm/": ["js/io/"],
  "js/recipe/": ["js/wasm/"],
  "js/devices/*.ts": ["js/wasm/"],
  "js/devices/*/": ["js/devices/*.ts"],
  "js/devices/index.ts": ["js/devices/*/"],
  "js/execution/": ["js/devices/index.ts"],
  "js/api/": ["js/execution/", "js/recipe/"],
  "js/index.ts": ["js/api/"],
  "js/entries/shared/": ["js/index.ts"],
  "js/entries/*/": ["js/entries/shared/", "js/entries/*/"],
};

/** @type {Record<string, string[]>} */
const LAYERS = { ...CPP_LAYERS, ...JS_LAYERS };

const PATTERNS = Object.keys(LAYERS)
  .sort((a, b) => Number(a.includes("*")) - Number(b.includes("*")))
  .map((name) => {
    const pattern = name.replaceAll(".", "\\.").replace("*", "[^/]+");
    return { name, pattern: new RegExp(`^${pattern}${name.endsWith("/") ? "" : "$"}`) };
  });

/**
 * @param {string} file
 * @returns {{ name: string, instance: string } | undefined} its row of the table, and which folder it is in if the row has several
 */
function layerOf(file) {
  const layer = PATTERNS.find(({ pattern }) => pattern.test(file));
  return layer && { name: layer.name, instance: layer.name.endsWith("*/") ? layer.pattern.exec(file)[0] : layer.name };
}

/** @param {string} name */
function layersBelow(name) {
  const below = new Set(LAYERS[name]);
  // A set's iterator also visits what is added meanwhile.
  for (const layer of below) for (const lower of LAYERS[layer]) below.add(lower);
  return below;
}

/** @param {Map<string, string[]>} dependencies */
function* crossings(dependencies) {
  for (const [file, used] of dependencies) {
    const from = layerOf(file);
    if (!from) {
      yield `${file} is in no layer. Move it, or add its layer to scripts/lib/layers.js`;
      continue;
    }
    const allowed = layersBelow(from.name);
    for (const other of used) {
      const to = layerOf(other);
      if (to?.instance !== from.instance && !allowed.has(to?.name))
        yield `${file} uses ${other}, which is not in a layer below ${from.instance}`;
    }
  }
}

/**
 * @param {string} file
 * @param {string} other
 * @returns {string[]} the two items, files or folders, that hold them in the deepest folder that has both
 */
function siblingsHolding(file, other) {
  const [a, b] = [file, other].map((path) => path.split(/(?<=\/)/));
  const depth = a.findIndex((part, index) => part !== b[index]);
  return depth < 0 ? [file, other] : [a, b].map((parts) => parts.slice(0, depth + 1).join(""));
}

/**
 * Finds circles among the items of each folder, where a subfolder counts as one item. Any circle of files is also one of those.
 * @param {Map<string, string[]>} dependencies
 */
function circles(dependencies) {
  /** @type {Map<string, Map<string, string>>} By two items, one dependency that leads from the first to the second. */
  const edges = new Map();
  for (const [file, used] of dependencies) {
    for (const other of used) {
      const [from, to] = siblingsHolding(file, other);
      edges.set(from, (edges.get(from) ?? new Map()).set(to, `${file} uses ${other}`));
    }
  }

  const found = [];
  const finished = new Set();
  /** @type {(item: string, path: string[]) => void} */
  const visit = (item, path) => {
    if (path.includes(item)) {
      const circle = [...path.slice(path.indexOf(item)), item];
      const reasons = circle.slice(1).map((to, index) => edges.get(circle[index]).get(to));
      found.push([`There is a circle: ${circle.join(" -> ")}`, ...reasons].join("\n  "));
    } else if (!finished.has(item)) {
      for (const next of edges.get(item)?.keys() ?? []) visit(next, [...path, item]);
      finished.add(item);
    }
  };
  for (const item of edges.keys()) visit(item, []);
  return found;
}

/**
 * @param {Map<string, string>} sources the text of each file, by its path from the repository's root
 * @returns {string[]} a message for each violation
 */
export function findViolations(sources) {
  const dependencies = dependenciesOf(sources);
  return [...crossings(dependencies), ...circles(dependencies)];
}

/** Throws if there is a violation. It reads every source, since a circle may pass through any. */
export function checkLayers() {
  const files = ["src", "bindings", "js"]
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((path) => join(folder, path)))
    .filter((path) => /\.(cpp|h|ts)$/.test(path))
    .sort();
  const sources = new Map(files.map((path) => [path.replaceAll(sep, "/"), readFileSync(join(root, path), "utf8")]));
  const violations = findViolations(sources);
  if (violations.length > 0) throw new Error(violations.join("\n"));
}
