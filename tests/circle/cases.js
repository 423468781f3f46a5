// Has PyTorch, tico and onert write the Circle cases. As a program, it rewrites the committed ones.
import { copyFileSync, mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { pythonPackages, readRequirements } from "../../scripts/lib/packages.js";
import { root } from "../../scripts/lib/paths.js";
import { run } from "../../scripts/lib/shell.js";
import { installToolchain } from "../../scripts/lib/toolchain.js";
import { runTorchWith } from "../support/torch.js";

const folder = join(root, "build/circle");
const requirementsOf = (name) => readRequirements(join(root, "tests", name, "requirements.txt"));

/** Checks the schemas, and gives the path of a file with every case. */
export async function writeCircleCases() {
  // tico would bring PyPI's PyTorch, with CUDA.
  const { PYTHONPATH } = (await pythonPackages("circle", ["--no-deps", ...requirementsOf("circle")])).env;
  // onert has no wheel for PyTorch's Python, so it runs in that of the differential suite.
  const { python, env } = await pythonPackages("peers", requirementsOf("peers"));
  env.PYTHONPATH = [env.PYTHONPATH, PYTHONPATH, join(root, "tests/peers")].join(delimiter);
  env.PATH = (await installToolchain()).env.PATH;
  run(python, [join(root, "tests/circle/compare_schemas.py")], { env });

  mkdirSync(folder, { recursive: true });
  const trials = join(folder, "trials.pickle");
  await runTorchWith({ PYTHONPATH }, "tests/circle/with_torch.py", trials);
  run(python, [join(root, "tests/circle/generate.py"), trials, folder], { env });
  return join(folder, "circle-all.json.gz");
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  await writeCircleCases();
  for (const name of ["circle.json.gz", "circle-refused.json.gz"])
    copyFileSync(join(folder, name), join(root, "tests/fixtures", name));
}
