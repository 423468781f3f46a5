// Runs Python with PyTorch and its exporters. optimum needs an older transformers than tests/torch has, and
// torchvision an older PyTorch.
import { delimiter, join } from "node:path";
import { cached } from "../../../scripts/lib/cache.js";
import { condaPrefix, readRequirements } from "../../../scripts/lib/packages.js";
import { cache } from "../../../scripts/lib/paths.js";
import { runLogged } from "../../../scripts/lib/progress.js";
import { here } from "../python.js";

export const [packages, libraries] = ["packages", "requirements"].map((name) =>
  readRequirements(join(here, `exporting/${name}.txt`)),
);

/** `args` are Python's. What it prints goes to a log, which is shown if it fails. */
export function runExporter(title, ...args) {
  return runExporterWith([], title, ...args);
}

/** With further packages from PyPI, whose own requirements must be among the libraries. */
export async function runExporterWith(extras, title, ...args) {
  const python = join(await condaPrefix("onnx-torch", packages), "bin/python");
  const paths = [here, await installLibraries(python, libraries)];
  if (extras.length > 0) paths.push(await installLibraries(python, extras));
  const env = { ...process.env, HF_HOME: join(cache, "huggingface"), PYTHONPATH: paths.join(delimiter) };
  await runLogged({ log: "onnx-export", title, env }, python, args);
}

function installLibraries(python, requirements) {
  return cached("onnx-exporters", [requirements, python], (target) => {
    const install = ["-m", "pip", "install", "--no-deps", "--target", target, ...requirements];
    return runLogged({ log: "onnx-exporters", title: "Installing the exporters from PyPI" }, python, install);
  });
}
