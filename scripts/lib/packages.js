// Installs pinned packages from npm, PyPI and conda-forge, none of them system-wide.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { cached, sha256 } from "./cache.js";
import { root } from "./paths.js";
import { announce, findProgram, run } from "./shell.js";

const RATTLER = "py-rattler==0.30.0";

/** Installs node_modules, unless it matches the lock file. */
export function installNodeModules() {
  const stamp = join(root, "node_modules", ".lock-digest");
  const digest = sha256(readFileSync(join(root, "package-lock.json")));
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  // npm runs `prepare` right after its own install, which must not be replaced under it.
  if (process.env.npm_lifecycle_event !== "prepare" || !existsSync(join(root, "node_modules", "typescript"))) {
    announce("Installing the development dependencies");
    const flags = ["--ignore-scripts", "--include=dev", "--no-dry-run", "--no-audit", "--no-fund", "--loglevel=error"];
    run("npm", ["ci", ...flags]);
  }
  writeFileSync(stamp, digest);
}

/**
 * @param {string} name
 * @param {string[]} specs
 * @returns {Promise<string>} a conda prefix that holds the packages
 */
export function condaPrefix(name, specs) {
  return cached(name, specs, async (prefix) => {
    announce(`Installing ${specs.join(", ")} into ${prefix}`);
    const conda = findProgram("micromamba", "mamba", "conda");
    if (conda) {
      run(conda, ["create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge", ...specs]);
    } else {
      const env = await pythonPackages("rattler", [RATTLER]);
      run("python3", [join(root, "scripts/lib/conda_install.py"), prefix, ...specs], { env });
    }
  });
}

/**
 * Uses `pip --target`, since Debian and Ubuntu ship Python without `venv`.
 * @param {string} name
 * @param {string[]} requirements
 * @param {NodeJS.ProcessEnv} [env]
 * @returns {Promise<NodeJS.ProcessEnv>} `env`, in which `python3` can import the packages
 */
export async function pythonPackages(name, requirements, env = process.env) {
  if (!findProgram("python3")) throw new Error("python3 is not on PATH. Install Python 3.10 or later, with pip.");
  const folder = await cached(name, requirements, (target) => {
    announce(`Installing ${requirements.join(", ")} into ${target}`);
    run("python3", ["-m", "pip", "install", "--disable-pip-version-check", "--target", target, ...requirements]);
  });
  return { ...env, PYTHONPATH: folder, PATH: [join(folder, "bin"), env.PATH].join(delimiter) };
}
