// Writes the type declarations that the package publishes.
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { ENTRIES } from "./entries.js";
import { root } from "./paths.js";
import { run } from "./shell.js";

const BUNDLED = "onnxruntime-common";

/**
 * Copies the declarations of the package that tensorlane/onnxruntime bundles, and makes ours import that copy.
 * @param {string} folder
 */
function includeBundled(folder) {
  const isDeclaration = (/** @type {string} */ name) => name.endsWith(".d.ts");
  for (const path of readdirSync(folder, { recursive: true }).filter(isDeclaration)) {
    const file = join(folder, path);
    const copy = `${relative(dirname(file), folder).replaceAll(sep, "/") || "."}/${BUNDLED}/index.js`;
    writeFileSync(file, readFileSync(file, "utf8").replaceAll(`from "${BUNDLED}"`, `from "${copy}"`));
  }
  const source = join(root, "node_modules", BUNDLED, "dist/esm");
  mkdirSync(join(folder, BUNDLED), { recursive: true });
  for (const name of readdirSync(source).filter(isDeclaration)) {
    const text = readFileSync(join(source, name), "utf8").replace(/^\/\/# sourceMappingURL.*/m, "");
    writeFileSync(join(folder, BUNDLED, name), text);
  }
}

/**
 * Removes the declarations that no entry point reaches, and throws if one of the others imports what a user would not have.
 * @param {string} folder
 */
async function keepReachable(folder) {
  // TypeScript may not be installed until the build has begun.
  const { specifiersIn } = await import("./imports.js");
  const items = readdirSync(folder, { recursive: true }).map((path) => join(folder, path));
  const reached = new Set(
    items.filter((path) => ENTRIES.some(({ module }) => path === join(folder, `${module}.d.ts`))),
  );
  for (const file of reached) {
    for (const specifier of specifiersIn(readFileSync(file, "utf8"))) {
      if (!specifier.startsWith(".")) throw new Error(`${file} would be published with an import of "${specifier}"`);
      reached.add(join(dirname(file), specifier.replace(/\.js$/, ".d.ts")));
    }
  }
  for (const item of items) {
    if (![...reached].some((file) => file.startsWith(item))) rmSync(item, { recursive: true, force: true });
  }
}

/**
 * Writes the declarations into a folder, and the same text into a second one that TypeScript reads as CommonJS.
 * @param {string} folder
 */
export async function declareTypes(folder) {
  const flags = ["--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--stripInternal", "--outDir", folder];
  run(process.execPath, [join(root, "node_modules/typescript/bin/tsc"), ...flags]);
  includeBundled(folder);
  await keepReachable(folder);
  cpSync(folder, `${folder}-cjs`, { recursive: true });
  writeFileSync(join(`${folder}-cjs`, "package.json"), '{ "type": "commonjs" }\n');
}
