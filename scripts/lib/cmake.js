// The CMake builds: XNNPACK, the image codecs and the wasm modules, which are cached, and the sanitized and native cores.
import { cpSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { cached, digestOfFiles, keepLastUsed } from "./cache.js";
import { root } from "./paths.js";
import { runLogged } from "./progress.js";
import { fetchCodecs, fetchProtozero, fetchXnnpack } from "./sources.js";
import { requireSoundUnwinding } from "./unwinding.js";

/** @typedef {import("./toolchain.js").Toolchain} Toolchain */

const XNNPACK_PROJECT = join(root, "cmake/xnnpack");

/** The wasm modules depend on these, and otherwise only on the toolchain and on XNNPACK. */
const MODULE_SOURCES = ["src", "bindings", "schema", "cmake", "CMakeLists.txt", "scripts/lib"];

/** A set of modules takes about 10 MB of the cache. */
const MODULE_SETS_KEPT = 8;

/**
 * Configures `folder`, afresh if it was last configured in another way.
 * @param {Toolchain} toolchain
 * @param {string} source
 * @param {string} folder
 * @param {Record<string, string>} variables
 */
async function configure({ env }, source, folder, variables) {
  const args = ["-S", source, "-B", folder, "-G", "Ninja", "--log-level=WARNING", "-Wno-deprecated"];
  args.push(...Object.entries(variables).map(([name, value]) => `-D${name}=${value}`));
  const stamp = join(folder, ".arguments");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === args.join("\n")) return;
  rmSync(folder, { recursive: true, force: true });
  await runLogged({ log: `${basename(folder)}-configure`, env }, "cmake", args);
  writeFileSync(stamp, args.join("\n"));
}

/**
 * @param {Toolchain} toolchain
 * @param {string} folder
 * @param {string[]} targets
 * @param {string} [title] is printed first
 */
export async function build({ env }, folder, targets, title) {
  const log = `${basename(folder)}-${basename(targets[0])}`;
  try {
    await runLogged({ log, title, env }, "cmake", ["--build", folder, "--target", ...targets]);
  } catch (error) {
    if (error instanceof Error && /undefined symbol: xnn_/.test(error.message))
      error.message += "\nThe core uses a part of XNNPACK that is not compiled. Run `npm run list-xnnpack`.";
    throw error;
  }
}

/** @param {Toolchain} toolchain */
function crossCompiling({ emscripten }) {
  return { CMAKE_TOOLCHAIN_FILE: join(emscripten, "cmake/Modules/Platform/Emscripten.cmake") };
}

/**
 * @param {Toolchain} toolchain
 * @param {{ whole?: boolean }} options `whole` also compiles the files that cmake/xnnpack/linked.txt leaves out
 * @returns {Promise<string>} a prefix with XNNPACK's headers, libraries and licenses
 */
export async function buildXnnpack(toolchain, { whole = false } = {}) {
  const sources = await fetchXnnpack();
  const recipe = digestOfFiles(whole ? "cmake/xnnpack/CMakeLists.txt" : "cmake/xnnpack");
  return cached("xnnpack", [sources, toolchain.prefix, recipe, whole], async (prefix) => {
    const objects = join(prefix, "xnnpack");
    await configure(toolchain, XNNPACK_PROJECT, objects, {
      ...crossCompiling(toolchain),
      SOURCES: sources,
      WHOLE: String(whole),
      CMAKE_INSTALL_PREFIX: prefix,
    });
    await build(toolchain, objects, ["install"], "Compiling XNNPACK");
    rmSync(objects, { recursive: true });
  });
}

/**
 * @param {Toolchain} toolchain
 * @returns {Promise<string>} the library with fixed SIMD, under AddressSanitizer
 */
async function buildSanitizedXnnpack(toolchain) {
  const flags = "-fsanitize=address -mllvm -asan-stack=0";
  const library = "libxnnpack_fixed.a";
  const folder = await cached("xnnpack-sanitized", [await buildXnnpack(toolchain), flags], async (prefix) => {
    const objects = join(prefix, "sanitized");
    await configure(toolchain, XNNPACK_PROJECT, objects, {
      ...crossCompiling(toolchain),
      SOURCES: await fetchXnnpack(),
      CMAKE_C_FLAGS: flags,
      CMAKE_CXX_FLAGS: flags,
    });
    await build(toolchain, objects, ["xnnpack_fixed"], "Compiling XNNPACK under AddressSanitizer");
    renameSync(join(objects, library), join(prefix, library));
    rmSync(objects, { recursive: true });
  });
  return join(folder, library);
}

/**
 * @param {Toolchain} toolchain
 * @param {string} folder
 */
export async function configureCodecs(toolchain, folder) {
  await configure(toolchain, join(root, "codecs"), folder, {
    ...crossCompiling(toolchain),
    SOURCES: await fetchCodecs(),
    CMAKE_INSTALL_PREFIX: dirname(folder),
  });
}

/**
 * @param {Toolchain} toolchain
 * @returns {Promise<string>} a folder with codecs.wasm and its licenses
 */
export async function buildCodecs(toolchain) {
  const key = [await fetchCodecs(), toolchain.prefix, digestOfFiles("codecs")];
  const folder = await cached("codecs", key, async (prefix) => {
    const objects = join(prefix, "codecs");
    await configureCodecs(toolchain, objects);
    await build(toolchain, objects, ["install"], "Compiling the image codecs");
    rmSync(objects, { recursive: true });
  });
  keepLastUsed(folder, MODULE_SETS_KEPT);
  return folder;
}

/**
 * @param {Toolchain} toolchain
 * @param {string} name of the folder in build/
 * @param {Record<string, string>} settings further variables for CMake
 * @returns {Promise<string>} the build folder
 */
export async function configureWasm(toolchain, name = "wasm", settings = {}) {
  const folder = join(root, "build", name);
  const libraries = { PROTOZERO: await fetchProtozero(), XNNPACK: await buildXnnpack(toolchain) };
  const variables = { TOOLS: toolchain.prefix, ...libraries, ...settings };
  await configure(toolchain, root, folder, { ...crossCompiling(toolchain), ...variables });
  return folder;
}

/**
 * Builds the wasm files and their glue, unless some checkout has built them from the same sources. An install from a
 * git URL gains most, since npm gives it a new clone each time.
 * @param {Toolchain} toolchain
 * @returns {Promise<string>} the folder that holds them
 */
export async function buildModules(toolchain) {
  const digest = digestOfFiles(...MODULE_SOURCES);
  const key = [digest, toolchain.prefix, await buildXnnpack(toolchain)];
  const modules = await cached("modules", key, async (destination) => {
    const folder = await configureWasm(toolchain);
    await build(toolchain, folder, ["objects"], "Compiling the core");
    await build(toolchain, folder, ["all"], "Linking. The first time, Emscripten also compiles its system libraries");
    requireSoundUnwinding(toolchain, folder);
    if (digestOfFiles(...MODULE_SOURCES) !== digest) throw new Error("A source changed during the build. Build again.");
    cpSync(join(folder, "modules"), destination, { recursive: true });
  });
  keepLastUsed(modules, MODULE_SETS_KEPT);
  return modules;
}

/**
 * Builds the module that cmake/sanitized.cmake describes.
 * @param {Toolchain} toolchain
 * @returns {Promise<string>} a folder that has it in `modules`
 */
export async function buildSanitizedModule(toolchain) {
  const destination = join(root, "build/sanitized");
  cpSync(await buildSanitizedXnnpack(toolchain), join(destination, "libxnnpack.a"), { preserveTimestamps: true });
  await build(toolchain, await configureWasm(toolchain), ["sanitized"], "Building the sanitized module");
  return destination;
}

/**
 * @param {Toolchain} toolchain
 * @param {"core_tests" | "fuzzer"} program
 * @param {{ optimized?: boolean }} options
 * @returns {Promise<string>} the build folder, which holds the program
 */
export async function buildNative(toolchain, program, { optimized = false } = {}) {
  const folder = join(root, optimized ? "build/native-optimized" : "build/native");
  const { prefix } = toolchain;
  const variables = {
    TOOLS: prefix,
    PROTOZERO: await fetchProtozero(),
    CMAKE_CXX_COMPILER: join(prefix, "bin/clang++"),
  };
  await configure(toolchain, root, folder, optimized ? { ...variables, OPTIMIZATION: "-O1" } : variables);
  await build(toolchain, folder, [program], `Building the native ${program}`);
  return folder;
}
