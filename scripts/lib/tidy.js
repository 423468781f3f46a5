// Runs clang-tidy on every core. All files are read as the wasm build compiles them, since that is what ships.
import { execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { build, configureCodecs, configureWasm } from "./cmake.js";
import { root } from "./paths.js";
import { onEveryCore } from "./shell.js";
import { installToolchain } from "./toolchain.js";

/** @typedef {import("./toolchain.js").Toolchain} Toolchain */

/**
 * @param {Toolchain} toolchain
 * @returns {Promise<string>} a build folder with the core's commands, and the headers that they point to
 */
async function prepareCore(toolchain) {
  // clang-tidy cannot read another version's precompiled header. Without one, it also finds the includes that a file lacks.
  const folder = await configureWasm(toolchain, "tidy", { CMAKE_DISABLE_PRECOMPILE_HEADERS: "ON" });
  await build(toolchain, folder, ["readers"]);
  return folder;
}

/**
 * @param {Toolchain} toolchain
 * @returns {Promise<string>} the same for the image codecs, which are a project of their own
 */
async function prepareCodecs(toolchain) {
  const folder = join(root, "build/tidy-codecs");
  await configureCodecs(toolchain, folder);
  return folder;
}

/**
 * @param {(toolchain: Toolchain) => Promise<string>} prepare
 * @returns {Promise<string[]>} clang-tidy's arguments
 */
async function prepareArguments(prepare) {
  const toolchain = await installToolchain();
  const folder = await prepare(toolchain);
  const flags = [
    // What em++ would add.
    "--target=wasm32-unknown-emscripten",
    `--sysroot=${join(toolchain.emscripten, "cache/sysroot")}`,
    "-iwithsysroot/include/compat",
    // For GoogleTest. clang-tidy gives the tests, which this build lacks, the command of a file that it has.
    `-idirafter${join(toolchain.prefix, "include")}`,
  ];
  return ["--quiet", "-p", folder, ...flags.map((flag) => `--extra-arg=${flag}`)];
}

/**
 * A header is checked through the sources that include it, and by itself only if none of its folder's is asked for.
 * @param {string[]} files
 */
function translationUnits(files) {
  const sources = files.filter((file) => file.endsWith(".cpp"));
  const covered = new Set(sources.map(dirname));
  return [...sources, ...files.filter((file) => !covered.has(dirname(file)))];
}

/**
 * Prints each finding once, however many files include its header, and throws if there is any.
 * @param {{ program: string, env: NodeJS.ProcessEnv }} clangTidy
 * @param {string[]} files
 */
export async function runClangTidy({ program, env }, files) {
  /** @type {(file: string) => typeof prepareCore} */
  const projectOf = (file) => (file.startsWith("codecs/") ? prepareCodecs : prepareCore);
  /** @type {Map<typeof prepareCore, string[]>} */
  const argumentsOf = new Map();
  for (const project of new Set(files.map(projectOf))) argumentsOf.set(project, await prepareArguments(project));
  /** @type {(file: string) => Promise<string | undefined>} */
  const complaintsAbout = (file) =>
    new Promise((resolve) => {
      const args = [...argumentsOf.get(projectOf(file)), file];
      execFile(program, args, { cwd: root, env, maxBuffer: Infinity }, (error, stdout) => {
        resolve(error ? stdout || error.message : undefined);
      });
    });

  /** @type {Set<string>} */
  const findings = new Set();
  await onEveryCore(translationUnits(files), async (file) => {
    for (const finding of (await complaintsAbout(file))?.split(/^(?=.+:\d+:\d+: error: )/m) ?? []) {
      if (!findings.has(finding)) console.error(finding.replaceAll(root, "").trimEnd());
      findings.add(finding);
    }
  });
  if (findings.size > 0) throw new Error(`clang-tidy has ${findings.size} finding(s)`);
}
