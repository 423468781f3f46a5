// Installs pinned packages from npm, PyPI and conda-forge, none of them system-wide.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cached, sha256 } from "./cache.js";
import { root } from "./paths.js";
import { runLogged } from "./progress.js";
import { findProgram } from "./shell.js";

const RATTLER = "py-rattler==0.30.0";

const NPM_FLAGS = ["--ignore-scripts", "--include=dev", "--no-dry-run", "--no-audit", "--no-fund", "--loglevel=error"];

/** Installs a folder's node_modules, unless it matches the lock file. */
export async function installNodeModules(folder = root) {
  const stamp = join(folder, "node_modules", ".lock-digest");
  const digest = sha256(readFileSync(join(folder, "package-lock.json")));
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  // npm runs `postprepare` right after its own install, which must not be replaced under it.
  if (process.env.npm_lifecycle_event !== "postprepare" || !existsSync(join(folder, "node_modules", "typescript"))) {
    const title = `Installing the ${folder === root ? "development dependencies" : `dependencies of ${folder}`}`;
    await runLogged({ log: "npm", title }, "npm", ["ci", "--prefix", folder, ...NPM_FLAGS]);
  }
  writeFileSync(stamp, digest);
}

/** Installs transformers.js and the other packages of examples/generation, and gives their node_modules. */
export async function examplePackages() {
  const folder = join(root, "examples/generation");
  await installNodeModules(folder);
  return join(folder, "node_modules");
}

/**
 * @param {string} name
 * @param {string[]} specs
 * @returns {Promise<string>} a node_modules folder in the cache that holds the packages
 */
export async function npmPackages(name, specs) {
  const folder = await cached(name, specs, (prefix) => {
    const args = ["install", "--prefix", prefix, ...NPM_FLAGS, ...specs];
    return runLogged({ log: name, title: `Installing ${name} from npm into ${prefix}` }, "npm", args);
  });
  return join(folder, "node_modules");
}

/**
 * @param {string} name
 * @param {string[]} specs
 * @returns {Promise<string>} a conda prefix that holds the packages
 */
export function condaPrefix(name, specs) {
  return cached(name, specs, async (prefix) => {
    const options = { log: name, title: `Installing ${name} from conda-forge into ${prefix}` };
    const conda = findProgram("micromamba", "mamba", "conda");
    if (conda) {
      const channel = ["--override-channels", "--channel", "conda-forge"];
      await runLogged(options, conda, ["create", "--yes", "--prefix", prefix, ...channel, ...specs]);
    } else {
      const { python, env } = await pythonPackages("rattler", [RATTLER]);
      await runLogged({ ...options, env }, python, [join(root, "scripts/lib/conda_install.py"), prefix, ...specs]);
    }
  });
}

/**
 * @typedef {object} PythonPackages
 * @property {string} python the interpreter that they were installed for
 * @property {string} bin holds their programs
 * @property {NodeJS.ProcessEnv} env lets the interpreter and the programs import them
 */

/** @param {string | URL} file with a pinned package on each line */
export function readRequirements(file) {
  return readFileSync(file, "utf8").trim().split("\n");
}

/**
 * Uses `pip --target`, since Debian and Ubuntu ship Python without `venv`.
 * @param {string} name
 * @param {string[]} requirements
 * @returns {Promise<PythonPackages>}
 */
export async function pythonPackages(name, requirements) {
  if (!findProgram("python3")) throw new Error("python3 is not on PATH. Install Python 3.11 or later, with pip.");
  // Compiled wheels suit one version of Python, and installed programs record the interpreter's path.
  const query = "import json, sys; print(json.dumps([sys.executable, sys.version_info[:2]]))";
  /** @type {[string, number[]]} */
  const [python, version] = JSON.parse(execFileSync("python3", ["-c", query], { encoding: "utf8" }));
  const folder = await cached(name, [requirements, python, version], (target) => {
    const args = ["-m", "pip", "install", "--disable-pip-version-check", "--target", target, ...requirements];
    return runLogged({ log: name, title: `Installing ${name} from PyPI into ${target}` }, python, args);
  });
  return { python, bin: join(folder, "bin"), env: { ...process.env, PYTHONPATH: folder } };
}
