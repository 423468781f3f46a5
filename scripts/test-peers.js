// Checks our schema against LiteRT's, then runs the whole differential suite. tests/peers/README.md describes it.
import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pythonPackages } from "./lib/packages.js";
import { root } from "./lib/paths.js";
import { announce, main, run } from "./lib/shell.js";
import { installToolchain } from "./lib/toolchain.js";

const peers = join(root, "tests/peers");
const cases = join(root, "build/operators.json.gz");

await main(async () => {
  const requirements = readFileSync(join(peers, "requirements.txt"), "utf8").trim().split("\n");
  const { python, env } = await pythonPackages("peers", requirements);
  const toolchain = await installToolchain();

  announce("Comparing the schemas");
  run(python, [join(peers, "check_schema.py")], { env: { ...env, PATH: toolchain.env.PATH } });

  announce("Generating the cases with LiteRT");
  mkdirSync(dirname(cases), { recursive: true });
  run(python, [join(peers, "generate.py"), cases], { env });

  announce("Running the cases");
  const jest = ["run", "--silent", "jest", "--", "tests/node/operators", "--verbose=false", ...process.argv.slice(2)];
  run("npm", jest, { env: { ...process.env, TENSORLANE_CASES: cases } });
});
