// Builds dist/, after installing whatever that needs. npm runs this as `prepack` for a tarball, and as `postprepare` in the clone
// that it makes of a git URL. As `prepare` it would serve both, but npm counts that among a tarball's install scripts.
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundle, dist } from "./lib/bundle.js";
import { sha256 } from "./lib/cache.js";
import { build, buildXnnpack, configureWasm } from "./lib/cmake.js";
import { copyModules } from "./lib/modules.js";
import { installNodeModules } from "./lib/packages.js";
import { root } from "./lib/paths.js";
import { announce, main } from "./lib/shell.js";
import { installToolchain } from "./lib/toolchain.js";
import { requireSoundUnwinding } from "./lib/unwinding.js";

/**
 * Copies the licences of what the wasm files link. NOTICE lists them.
 * @param {import("./lib/toolchain.js").Toolchain} toolchain
 */
async function copyLicenses(toolchain) {
  const licenses = join(dist, "licenses");
  cpSync(join(await buildXnnpack(toolchain), "licenses"), licenses, { recursive: true });
  const runtime = {
    emscripten: "LICENSE",
    musl: "system/lib/libc/musl/COPYRIGHT",
    llvm: "system/lib/libcxx/LICENSE.TXT",
  };
  for (const [name, path] of Object.entries(runtime))
    cpSync(join(toolchain.emscripten, path), join(licenses, `${name}.txt`));
  for (const name of ["flatbuffers", "jpeg-js", "pngjs"])
    cpSync(join(root, "node_modules", name, "LICENSE"), join(licenses, `${name}.txt`));
}

/** @param {string[]} folders */
function digestOf(...folders) {
  const files = folders.flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }));
  const paths = files
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath ?? entry.path, entry.name));
  return sha256(
    paths
      .sort()
      .map((path) => path + sha256(readFileSync(path)))
      .join(),
  );
}

await main(async () => {
  installNodeModules();
  const toolchain = await installToolchain();
  const folder = await configureWasm(toolchain);
  announce("Building the core");
  build(toolchain, folder);

  const modules = join(folder, "modules");
  const stamp = join(folder, ".packaged");
  const digest = () => digestOf(modules, join(root, "js"), join(root, "scripts"), dist);
  if (existsSync(dist) && existsSync(stamp) && readFileSync(stamp, "utf8") === digest()) return;
  requireSoundUnwinding(toolchain, folder);
  announce("Building the package");
  rmSync(dist, { recursive: true, force: true });
  await bundle(modules);
  copyModules(modules, join(dist, "wasm"));
  await copyLicenses(toolchain);
  writeFileSync(stamp, digest());
});
