// Runs Python with PyTorch, which conda-forge has without the CUDA libraries that PyPI's build brings.

import { join } from "node:path";
import { condaPrefix, readRequirements } from "../../scripts/lib/packages.js";
import { root } from "../../scripts/lib/paths.js";
import { run } from "../../scripts/lib/shell.js";

/** The script's path starts at the repository. */
export function runTorch(script, ...args) {
  return runTorchWith({}, script, ...args);
}

/** With further environment variables. */
export async function runTorchWith(settings, script, ...args) {
  const prefix = await condaPrefix("torch", readRequirements(join(root, "tests/torch/packages.txt")));
  run(join(prefix, "bin/python"), [join(root, script), ...args], {
    env: { ...process.env, HF_HUB_OFFLINE: "1", ...settings },
  });
}
