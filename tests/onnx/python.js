// Runs this folder's Python programs, with onnx and onnxruntime from PyPI.
import { delimiter, join } from "node:path";
import { pythonPackages, readRequirements } from "../../scripts/lib/packages.js";
import { root } from "../../scripts/lib/paths.js";
import { run } from "../../scripts/lib/shell.js";

export const here = join(root, "tests/onnx");

export const requirements = readRequirements(join(here, "requirements.txt"));

/** What the programs in models/ need besides. Every package is listed, since tokenizers would bring a hub's client. */
export const modelRequirements = readRequirements(join(here, "models/requirements.txt"));

/** The script's path starts at this folder. */
export async function runPython(script, ...args) {
  const { python, env } = await pythonPackages("onnx", requirements);
  // The differential suite has the writer of case files.
  const paths = [here, env.PYTHONPATH, join(root, "tests/peers")];
  if (script.startsWith("models/"))
    paths.push((await pythonPackages("onnx-tools", ["--no-deps", ...modelRequirements])).env.PYTHONPATH);
  run(python, [join(here, script), ...args], { env: { ...env, PYTHONPATH: paths.join(delimiter) } });
}
