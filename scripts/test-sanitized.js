// Builds the package for Node with the CPU backend under AddressSanitizer, and runs tests on it. Arguments go to Jest.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { bundleEntries } from "./lib/bundle.js";
import { buildModules, buildSanitizedModule } from "./lib/cmake.js";
import { main, run } from "./lib/shell.js";
import { installToolchain } from "./lib/toolchain.js";

await main(async () => {
  const toolchain = await installToolchain();
  const outdir = await buildSanitizedModule(toolchain);
  const modules = join(outdir, "modules");
  // The one module stands in for both kinds of SIMD.
  for (const variant of ["fixed", "relaxed"]) {
    cpSync(join(modules, "sanitized.js"), join(modules, `${variant}.node.js`));
    cpSync(join(modules, "sanitized.wasm"), join(outdir, "wasm", `${variant}.wasm`));
  }
  const shipped = await buildModules(toolchain);
  for (const file of ["plain.web.js", "pixels.wasm"]) cpSync(join(shipped, file), join(modules, file));
  await bundleEntries({ modules, outdir });
  const args = ["run", "--silent", "jest", "--", ...process.argv.slice(2), "--selectProjects", "sanitized"];
  run("npm", args, { stdio: "inherit", env: { ...process.env, TENSORLANE_SANITIZED: "1" } });
});
