// The package's entry points. Each folder of js/entries that has an index.ts is the subpath of its name, so a new subpath needs only
// its folder and `npm run format`, which writes the `exports` of package.json.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./paths.js";

/** @typedef {"browser" | "node"} Platform */

/**
 * @typedef {object} Entry
 * @property {string} subpath its key in `exports`, such as "./vision"
 * @property {string} alias the name by which the other entry points import its bundle, such as "#vision"
 * @property {string} module its path within js/, without an extension
 * @property {string} suffix what follows the platform in the names of its bundles, such as ".vision"
 */

/** @type {Entry[]} */
export const ENTRIES = [
  { subpath: ".", alias: "#tensorlane", module: "index", suffix: "" },
  ...readdirSync(join(root, "js/entries"))
    .filter((name) => existsSync(join(root, "js/entries", name, "index.ts")))
    .sort()
    .map((name) => ({ subpath: `./${name}`, alias: `#${name}`, module: `entries/${name}/index`, suffix: `.${name}` })),
];

/**
 * The aliases that name a different file on each platform. They are the `paths` of tsconfig.json that lead to a browser.ts.
 * @param {Platform} platform
 * @returns {Record<string, string>} the file of each alias
 */
export function platformAliases(platform) {
  const { paths } = JSON.parse(readFileSync(join(root, "tsconfig.json"), "utf8")).compilerOptions;
  return Object.fromEntries(
    Object.entries(paths)
      .filter(([, [file]]) => file.endsWith("/browser.ts"))
      .map(([alias, [file]]) => [alias, file.replace(/browser\.ts$/, `${platform}.ts`)]),
  );
}

/** @param {Entry} entry */
function conditionsOf({ module, suffix }) {
  const types = `./dist/types/${module}.d.ts`;
  const node = `./dist/node${suffix}`;
  const require = { types: `./dist/types-cjs/${module}.d.ts`, "module-sync": `${node}.js`, default: `${node}.cjs` };
  return { node: { require, types, default: `${node}.js` }, types, default: `./dist/browser${suffix}.js` };
}

/**
 * A bundler's alias replaces only a package's name, so "onnxruntime-web/webgpu" and its like must lead somewhere too.
 * @param {Entry} entry
 */
const keysOf = ({ subpath }) => (subpath === "./onnxruntime" ? [subpath, `${subpath}/*`] : [subpath]);

/**
 * @param {string} manifest the text of package.json
 * @param {Entry[]} entries
 * @returns {string} that text, with the `exports` of the entries
 */
export function withExports(manifest, entries = ENTRIES) {
  const exports = {
    ...Object.fromEntries(entries.flatMap((entry) => keysOf(entry).map((key) => [key, conditionsOf(entry)]))),
    "./wasm/*.wasm": "./dist/wasm/*.wasm",
    "./package.json": "./package.json",
  };
  return `${JSON.stringify({ ...JSON.parse(manifest), exports }, null, 2)}\n`;
}

const MANIFEST = join(root, "package.json");

export function writeExports() {
  writeFileSync(MANIFEST, withExports(readFileSync(MANIFEST, "utf8")));
}

export function checkExports() {
  const manifest = readFileSync(MANIFEST, "utf8");
  if (manifest !== withExports(manifest))
    throw new Error('The "exports" of package.json do not match the folders of js/entries. Run "npm run format".');
}
