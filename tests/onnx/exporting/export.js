// Rewrites the small exports in tests/onnx/exports: `node export.js torch|keras [NAME...]`.
import { join } from "node:path";
import { pythonPackages, readRequirements } from "../../../scripts/lib/packages.js";
import { root } from "../../../scripts/lib/paths.js";
import { main, run } from "../../../scripts/lib/shell.js";
import { here } from "../python.js";
import { runExporter } from "./environment.js";

const [framework, ...names] = process.argv.slice(2);
const args = [join(here, `exporting/from_${framework}.py`), join(here, "exports"), ...names];

await main(async () => {
  if (framework === "torch") return runExporter("Exporting with torch.onnx", ...args);
  if (framework !== "keras") throw new Error("Usage: node export.js torch|keras [NAME...]");
  const requirements = readRequirements(join(root, "tests/bench/networks/requirements.txt"));
  const { python, env } = await pythonPackages("converters", requirements);
  return run(python, args, { env });
});
