// Builds dist/, after installing whatever that needs. npm runs this as `prepack` for a tarball, and as `postprepare` in the clone
// that it makes of a git URL. As `prepare` it would serve both, but npm counts that among a tarball's install scripts.
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bundle, dist } from "./lib/bundle.js";
import { digestOfFiles } from "./lib/cache.js";
import { buildCodecs, buildModules, buildXnnpack } from "./lib/cmake.js";
import { copyModules } from "./lib/modules.js";
import { installNodeModules } from "./lib/packages.js";
import { root } from "./lib/paths.js";
import { announce, main } from "./lib/shell.js";
import { fetchProtozero } from "./lib/sources.js";
import { installToolchain } from "./lib/toolchain.js";

/**
 * Copies the licences of what the wasm files link. NOTICE lists them.
 * @param {import("./lib/toolchain.js").Toolchain} toolchain
 */
async function copyLicenses(toolchain) {
  const licenses = join(dist, "licenses");
  for (const library of [await buildXnnpack(toolchain), await buildCodecs(toolchain)])
    cpSync(join(library, "licenses"), licenses, { recursive: true });
  cpSync(join(await fetchProtozero(), "LICENSE.md"), join(licenses, "protozero.txt"));
  const runtime = {
    emscripten: "LICENSE",
    musl: "system/lib/libc/musl/COPYRIGHT",
    llvm: "system/lib/libcxx/LICENSE.TXT",
  };
  for (const [name, path] of Object.entries(runtime))
    cpSync(join(toolchain.emscripten, path), join(licenses, `${name}.txt`));
  cpSync(join(root, "node_modules/flatbuffers/LICENSE"), join(licenses, "flatbuffers.txt"));
  // The npm package of onnxruntime-common has no copy of its licence.
  cpSync(join(root, "js/entries/onnxruntime/onnxruntime-common.txt"), join(licenses, "onnxruntime-common.txt"));
}

await main(async () => {
  const compile = async () => buildModules(await installToolchain());
  const [modules] = await Promise.all([compile(), installNodeModules()]);
  const codecs = join(await buildCodecs(await installToolchain()), "codecs.wasm");

  const stamp = join(root, "build/.packaged");
  const digest = () => digestOfFiles(modules, codecs, "js", "scripts", dist);
  if (existsSync(dist) && existsSync(stamp) && readFileSync(stamp, "utf8") === digest()) return;
  announce("Building the package");
  rmSync(dist, { recursive: true, force: true });
  await bundle(modules);
  copyModules(modules, join(dist, "wasm"), codecs);
  await copyLicenses(await installToolchain());
  mkdirSync(dirname(stamp), { recursive: true });
  writeFileSync(stamp, digest());
});
