// Builds dist/, after installing whatever that needs.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { bundle, dist } from "./lib/bundle.js";
import { sha256 } from "./lib/cache.js";
import { build, buildXnnpack, configureWasm } from "./lib/cmake.js";
import { installNodeModules } from "./lib/packages.js";
import { root } from "./lib/paths.js";
import { announce, main } from "./lib/shell.js";
import { installToolchain } from "./lib/toolchain.js";
import { requireSoundUnwinding } from "./lib/unwinding.js";

/**
 * The web's glue and Node's are linked apart, and share one wasm file.
 * @param {string} modules where CMake put them
 */
function copyModules(modules) {
  mkdirSync(join(dist, "wasm"));
  for (const file of readdirSync(modules).filter((name) => name.endsWith(".js"))) {
    const [variant, environment] = file.split(".");
    const name = `${variant}.${environment}`;
    const wasm = readFileSync(join(modules, `${name}.wasm`));
    if (!wasm.equals(readFileSync(join(modules, `${variant}.web.wasm`)))) throw new Error(`${name} has its own wasm`);
    writeFileSync(join(dist, "wasm", `${variant}.wasm`), wasm);
  }
  writeFileSync(join(dist, "wasm/tosa.wasm"), readFileSync(join(modules, "tosa.wasm")));
}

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
  for (const name of ["@huggingface/tokenizers", "flatbuffers", "jpeg-js", "pngjs"])
    cpSync(join(root, "node_modules", name, "LICENSE"), join(licenses, `${basename(name)}.txt`));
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
  copyModules(modules);
  await copyLicenses(toolchain);
  writeFileSync(stamp, digest());
});
