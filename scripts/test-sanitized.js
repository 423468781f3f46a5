// Builds the package for Node with the CPU backend under AddressSanitizer, and runs tests on it. Arguments go to Jest.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { bundleEntries } from "./lib/bundle.js";
import { build, buildSanitizedXnnpack, configureWasm } from "./lib/cmake.js";
import { root } from "./lib/paths.js";
import { announce, main, run } from "./lib/shell.js";
import { installToolchain } from "./lib/toolchain.js";

await main(async () => {
  const toolchain = await installToolchain();
  const outdir = join(root, "build/sanitized");
  const modules = join(outdir, "modules");
  cpSync(await buildSanitizedXnnpack(toolchain), join(outdir, "libxnnpack.a"), { preserveTimestamps: true });
  announce("Building the sanitized module");
  const folder = await configureWasm(toolchain);
  build(toolchain, folder, "sanitized");
  // The one module stands in for both kinds of SIMD.
  for (const variant of ["fixed", "relaxed"]) {
    cpSync(join(modules, "sanitized.js"), join(modules, `${variant}.node.js`));
    cpSync(join(modules, "sanitized.wasm"), join(outdir, "wasm", `${variant}.wasm`));
  }
  cpSync(join(folder, "modules/plain.web.js"), join(modules, "plain.web.js"));
  await bundleEntries({ modules, outdir });
  const args = ["run", "--silent", "jest", "--", ...process.argv.slice(2), "--selectProjects", "sanitized"];
  run("npm", args, { stdio: "inherit", env: { ...process.env, TENSORLANE_SANITIZED: "1" } });
});
