// Checks our schema against LiteRT's, then runs the whole differential suite. tests/peers/README.md describes it.
// With --write, it rewrites docs/operators.md instead of checking it.
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { corpusFolder, corpusModel } from "../tests/support/corpus.js";
import { pythonPackages, readRequirements } from "./lib/packages.js";
import { root } from "./lib/paths.js";
import { announce, main, run } from "./lib/shell.js";
import { installToolchain } from "./lib/toolchain.js";

const peers = join(root, "tests/peers");
const cases = join(root, "build/operators.json.gz");

/**
 * @param {string} file
 * @param {string[]} suites
 */
function runCases(file, ...suites) {
  const jest = ["run", "--silent", "jest", "--", ...suites, "--verbose=false"];
  run("npm", jest, { env: { ...process.env, TENSORLANE_CASES: file } });
}

await main(async () => {
  const requirements = readRequirements(join(peers, "requirements.txt"));
  const { python, env } = await pythonPackages("peers", requirements);
  const toolchain = await installToolchain();

  announce("Comparing the schemas");
  run(python, [join(peers, "check_schema.py")], { env: { ...env, PATH: toolchain.env.PATH } });

  announce("Generating the cases with LiteRT");
  mkdirSync(dirname(cases), { recursive: true });
  run(python, [join(peers, "generate.py"), cases], { env });

  announce("Running the cases");
  runCases(cases, "tests/node/operators", "tests/browser/operators");

  announce("Checking docs/operators.md");
  run(process.execPath, [join(root, "tests/peers/document.js"), cases, ...process.argv.slice(2)]);

  announce("Running the corpus's models that have no expected outputs");
  const whole = join(root, "build/whole-models.json.gz");
  const models = ["face_landmark_with_attention", "attention_einsum_16x8"]
    .map(corpusModel)
    .flatMap(({ path, cases }) => {
      return ["--model", path, join(corpusFolder, Object.values(cases[0].steps[0].inputs)[0])];
    });
  const audio = ["audio_preprocessor_int8", "micro_speech_quantized"].map((name) => corpusModel(name).path);
  run(python, ["-m", "programs.whole_models", whole, ...models, "--audio", ...audio], { env, cwd: peers });
  runCases(whole, "tests/node/operators");

  announce("Running models from Hugging Face");
  run("npm", ["run", "--silent", "jest", "--", "--selectProjects", "hub"]);
});
