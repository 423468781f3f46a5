import { delimiter, join } from "node:path";
import { condaPrefix } from "./packages.js";

// js/wasm/threads.ts uses Emscripten's internals, so its version is exact.
const EMSCRIPTEN = "4.0.9";
const COMPILERS = [
  `emscripten=${EMSCRIPTEN}`,
  "clangxx=21.1.8",
  "flatbuffers=25.9.23",
  "gtest=1.17.0",
  "cmake=4.4.4",
  "ninja=1.13.2",
];

/**
 * @typedef {object} Toolchain
 * @property {string} prefix holds the compilers, CMake, FlatBuffers and GoogleTest
 * @property {string} emscripten Emscripten's own folder
 * @property {NodeJS.ProcessEnv} env has those tools first on PATH
 */

/** @returns {Promise<Toolchain>} */
export async function installToolchain() {
  if (process.platform === "win32") throw new Error("Building needs Linux or macOS. On Windows, use WSL.");
  const prefix = await condaPrefix("toolchain", COMPILERS);
  // conda-forge's Emscripten depends on a Binaryen that is too old to link with it, so a newer one stands apart.
  const binaryen = await condaPrefix("binaryen", ["binaryen=121"]);
  const emscripten = join(prefix, "lib", `emscripten-${EMSCRIPTEN}`);
  const env = {
    ...process.env,
    PATH: [join(prefix, "bin"), process.env.PATH].join(delimiter),
    // Each of these overrides what an activated emsdk may have set.
    EM_CONFIG: join(emscripten, ".emscripten"),
    EM_CACHE: join(emscripten, "cache"),
    EM_LLVM_ROOT: join(prefix, "bin"),
    EM_BINARYEN_ROOT: binaryen,
  };
  return { prefix, emscripten, env };
}
