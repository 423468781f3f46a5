// Writes the type declarations that the package publishes.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ENTRIES } from "./entries.js";
import { root } from "./paths.js";
import { run } from "./shell.js";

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
  await keepReachable(folder);
  cpSync(folder, `${folder}-cjs`, { recursive: true });
  writeFileSync(join(`${folder}-cjs`, "package.json"), '{ "type": "commonjs" }\n');
}
