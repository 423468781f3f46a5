// Checks our schema against LiteRT's, runs the whole differential suite, and holds layers and encoders to PyTorch.
// tests/peers/README.md describes it.
// With --write, it rewrites docs/operators.md instead of checking it.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { writeCircleCases } from "../tests/circle/cases.js";
import { corpusFolder, corpusModel } from "../tests/support/corpus.js";
import { sample, sampleSeed } from "../tests/support/sample.js";
import { runTorch } from "../tests/support/torch.js";
import { pythonPackages, readRequirements } from "./lib/packages.js";
import { root } from "./lib/paths.js";
import { announce, jest, main, run } from "./lib/shell.js";
import { installToolchain } from "./lib/toolchain.js";

const peers = join(root, "tests/peers");
const cases = join(root, "build/operators.json.gz");

/** @returns {string} the file of the cases that the browsers run, since they take the longest over them */
function casesForBrowsers() {
  if (!sampleSeed) return cases;
  const file = join(root, "build/sampled-operators.json.gz");
  const all = JSON.parse(gunzipSync(readFileSync(cases)).toString());
  writeFileSync(file, gzipSync(JSON.stringify(sample(all, 4, "operators in browsers"))));
  return file;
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
  jest({ TENSORLANE_CASES: cases }, "tests/node/operators");
  jest({ TENSORLANE_CASES: casesForBrowsers() }, "tests/browser/operators");

  announce("Checking the reference backend's rounding");
  const rounding = join(root, "build/rounding.json.gz");
  run(python, [join(peers, "rounding.py"), rounding], { env });
  jest({ TENSORLANE_CASES: rounding }, "tests/node/operators", "--testNamePattern=^reference");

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
  jest({ TENSORLANE_CASES: whole }, "tests/node/operators");

  announce("Running Circle files beside PyTorch and onert");
  jest({ TENSORLANE_CASES: await writeCircleCases() }, "tests/node/operators", "tests/browser/operators");

  announce("Running TOSA exports on Arm's reference model");
  jest({}, "--selectProjects", "tosa");
  run(python, [join(peers, "rounding.py"), rounding, "--draws=4"], { env });
  jest({ TENSORLANE_CASES: rounding }, "tests/tosa/operators");

  announce("Running layers and tiny encoders beside PyTorch");
  const layers = join(root, "build/torch.json.gz");
  await runTorch("tests/torch/generate.py", layers);
  jest({ TENSORLANE_TORCH: layers }, ...["layers", "safetensors", "bert"].map((name) => `tests/node/${name}`));

  announce("Running models from Hugging Face");
  jest({}, "--selectProjects", "hub");
});
