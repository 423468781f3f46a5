// Runs Python with PyTorch, which conda-forge has without the CUDA libraries that PyPI's build brings.

import { delimiter, join } from "node:path";
import { cached } from "../../scripts/lib/cache.js";
import { condaPrefix, readRequirements } from "../../scripts/lib/packages.js";
import { root } from "../../scripts/lib/paths.js";
import { run } from "../../scripts/lib/shell.js";

/** Hugging Face's libraries come from PyPI, where they are newer. The list has all that the prefix lacks. */
function installLibraries(python) {
  const requirements = readRequirements(join(root, "tests/torch/requirements.txt"));
  return cached("transformers", [requirements, python], (target) => {
    const flags = ["--disable-pip-version-check", "--root-user-action=ignore", "--no-deps", "--no-compile"];
    run(python, ["-m", "pip", "install", ...flags, "--target", target, ...requirements]);
  });
}

/** The script's path starts at the repository. */
export function runTorch(script, ...args) {
  return runTorchWith({}, script, ...args);
}

/** With a further folder of packages, as `PYTHONPATH`. */
export async function runTorchWith({ PYTHONPATH }, script, ...args) {
  const prefix = await condaPrefix("torch", readRequirements(join(root, "tests/torch/packages.txt")));
  const python = join(prefix, "bin/python");
  const paths = [PYTHONPATH ?? [], await installLibraries(python)].flat();
  run(python, [join(root, script), ...args], {
    env: { ...process.env, HF_HUB_OFFLINE: "1", PYTHONPATH: paths.join(delimiter) },
  });
}
