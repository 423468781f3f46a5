// Runs the standard's node cases, our own cases and whole ONNX models. tests/onnx/README.md describes them.
// With --write, it rewrites the files that it otherwise checks, and runs no suite.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { documentOperators } from "../tests/onnx/document.js";
import { runPython } from "../tests/onnx/python.js";
import { judgeAll, listRefusals, REFUSALS } from "../tests/onnx/refusals.js";
import { standardCases } from "../tests/onnx/standard.js";
import { sample } from "../tests/support/sample.js";
import { root } from "./lib/paths.js";
import { announce, jest, main } from "./lib/shell.js";

const [cases, sampled] = ["all", "sampled"].map((name) => join(root, `build/onnx/${name}.json.gz`));
const fixture = join(root, "tests/fixtures/onnx.json.gz");

/**
 * @param {string} file
 * @returns {{ name: string }[]}
 */
const read = (file) => JSON.parse(gunzipSync(readFileSync(file)).toString());

async function write() {
  await runPython("generate.py", fixture);
  writeFileSync(REFUSALS, listRefusals(await judgeAll(await standardCases(), "wasm")));
  await documentOperators(fixture, true);
}

async function check() {
  announce("Generating our cases with onnxruntime");
  await runPython("generate.py", cases);
  // The values depend on the processor in their last bits.
  const [committed, current] = [fixture, cases].map((file) =>
    read(file)
      .map(({ name }) => name)
      .join(),
  );
  if (committed !== current) throw new Error("tests/fixtures/onnx.json.gz is stale: run npm run test:onnx -- --write");

  announce("Running them");
  jest({ TENSORLANE_CASES: cases }, "tests/node/operators");
  writeFileSync(sampled, gzipSync(JSON.stringify(sample(read(cases), 4, "ONNX in browsers and as TOSA"))));
  jest({ TENSORLANE_CASES: sampled }, "tests/browser/operators", "tests/tosa/operators");

  announce("Checking docs/operators.md");
  await documentOperators(cases, false);

  announce("Running the standard's cases, and whole models");
  jest({}, "--selectProjects", "onnx");
}

await main(process.argv.includes("--write") ? write : check);
