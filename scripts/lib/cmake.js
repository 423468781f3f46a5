// The CMake builds: XNNPACK (cached), the wasm core and the native core.
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cached } from "./cache.js";
import { root } from "./paths.js";
import { announce, run } from "./shell.js";
import { fetchSources } from "./sources.js";

/** @typedef {import("./toolchain.js").Toolchain} Toolchain */

/**
 * Configures `folder`, afresh if it was last configured in another way.
 * @param {Toolchain} toolchain
 * @param {string} source
 * @param {string} folder
 * @param {Record<string, string>} variables
 */
function configure({ env }, source, folder, variables) {
  const args = ["-S", source, "-B", folder, "-G", "Ninja", "--log-level=WARNING", "-Wno-deprecated"];
  args.push(...Object.entries(variables).map(([name, value]) => `-D${name}=${value}`));
  const stamp = join(folder, ".arguments");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === args.join("\n")) return;
  rmSync(folder, { recursive: true, force: true });
  run("cmake", args, { env });
  writeFileSync(stamp, args.join("\n"));
}

/**
 * @param {Toolchain} toolchain
 * @param {string} folder
 * @param {string[]} targets none for all
 */
export function build({ env }, folder, ...targets) {
  run("cmake", ["--build", folder, ...targets.flatMap((target) => ["--target", target])], { env });
}

/** @param {Toolchain} toolchain */
function crossCompiling({ emscripten }) {
  return { CMAKE_TOOLCHAIN_FILE: join(emscripten, "cmake/Modules/Platform/Emscripten.cmake") };
}

/**
 * @param {Toolchain} toolchain
 * @returns {Promise<string>} a prefix with XNNPACK's headers, libraries and licenses
 */
export async function buildXnnpack(toolchain) {
  const sources = await fetchSources();
  const project = join(root, "cmake/xnnpack");
  const recipe = readFileSync(join(project, "CMakeLists.txt"), "utf8");
  return cached("xnnpack", [sources, toolchain.prefix, recipe], (prefix) => {
    announce("Compiling XNNPACK. This takes a few minutes, once");
    const objects = join(prefix, "objects");
    configure(toolchain, project, objects, {
      ...crossCompiling(toolchain),
      SOURCES: sources,
      CMAKE_INSTALL_PREFIX: prefix,
    });
    build(toolchain, objects, "install");
    rmSync(objects, { recursive: true });
  });
}

/**
 * @param {Toolchain} toolchain
 * @returns {Promise<string>} the library with fixed SIMD, under AddressSanitizer
 */
export async function buildSanitizedXnnpack(toolchain) {
  const flags = "-fsanitize=address -mllvm -asan-stack=0";
  const library = "libxnnpack_fixed.a";
  const folder = await cached("xnnpack-sanitized", [await buildXnnpack(toolchain), flags], async (prefix) => {
    announce("Compiling XNNPACK under AddressSanitizer. This takes a few minutes, once");
    const objects = join(prefix, "objects");
    configure(toolchain, join(root, "cmake/xnnpack"), objects, {
      ...crossCompiling(toolchain),
      SOURCES: await fetchSources(),
      CMAKE_C_FLAGS: flags,
      CMAKE_CXX_FLAGS: flags,
    });
    build(toolchain, objects, "xnnpack_fixed");
    renameSync(join(objects, library), join(prefix, library));
    rmSync(objects, { recursive: true });
  });
  return join(folder, library);
}

/**
 * @param {Toolchain} toolchain
 * @returns {Promise<string>} the build folder
 */
export async function configureWasm(toolchain) {
  const folder = join(root, "build/wasm");
  const variables = { TOOLS: toolchain.prefix, XNNPACK: await buildXnnpack(toolchain) };
  configure(toolchain, root, folder, { ...crossCompiling(toolchain), ...variables });
  return folder;
}

/**
 * @param {Toolchain} toolchain
 * @param {{ optimized?: boolean }} options
 * @returns {string} the build folder
 */
export function configureNative(toolchain, { optimized = false } = {}) {
  const folder = join(root, optimized ? "build/native-optimized" : "build/native");
  const { prefix } = toolchain;
  const variables = { TOOLS: prefix, CMAKE_CXX_COMPILER: join(prefix, "bin/clang++") };
  configure(toolchain, root, folder, optimized ? { ...variables, OPTIMIZATION: "-O1" } : variables);
  return folder;
}
