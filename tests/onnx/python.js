// Runs this folder's Python programs, with onnx and onnxruntime from PyPI.
import { delimiter, join } from "node:path";
import { pythonPackages, readRequirements } from "../../scripts/lib/packages.js";
import { root } from "../../scripts/lib/paths.js";
import { run } from "../../scripts/lib/shell.js";

export const here = join(root, "tests/onnx");

export const requirements = readRequirements(join(here, "requirements.txt"));

/** The script's path starts at this folder. */
export async function runPython(script, ...args) {
  const { python, env } = await pythonPackages("onnx", requirements);
  // The differential suite has the writer of case files.
  env.PYTHONPATH = [here, env.PYTHONPATH, join(root, "tests/peers")].join(delimiter);
  run(python, [join(here, script), ...args], { env });
}
