import { join } from "node:path";
import { installNodeModules } from "../../scripts/lib/packages.js";
import { root } from "../../scripts/lib/paths.js";

/** Installs transformers.js and the examples' other packages, and gives their node_modules. */
export async function examplePackages() {
  const folder = join(root, "examples/generation");
  await installNodeModules(folder);
  return join(folder, "node_modules");
}
