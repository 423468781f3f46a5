// Our own cases, from the rows in families/. As a program, it generates some of them and runs them.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { loadModel } from "tensorlane";
import { root } from "../../scripts/lib/paths.js";
import { main } from "../../scripts/lib/shell.js";
import { judge, readCases } from "../support/cases.js";
import { runPython } from "./python.js";

const file = join(root, "build/onnx/cases.json.gz");

async function report(family, { only, backend }) {
  rmSync(file, { force: true });
  // The rows that gave cases are run even if others did not.
  await main(() => runPython("generate.py", file, `--family=${family}`, `--only=${only}`));
  const cases = await readCases(readFileSync(file));
  for (const each of backend ? [backend] : ["wasm", "reference"]) {
    let failed = 0;
    for (const testCase of cases) {
      const load = (bytes) => loadModel(bytes, { backend: each, threads: 1 });
      const problems = await judge(testCase, load).catch((error) => [`[${error.code}] ${error.message}`]);
      if (problems.length === 0) continue;
      console.log(`WRONG on ${each}, by ${testCase.source}: ${testCase.name}\n  ${problems.join("\n  ")}`);
      failed++;
      process.exitCode = 1;
    }
    console.log(`${each}: ${cases.length - failed} of ${cases.length} passed`);
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const options = { only: { type: "string", default: "" }, backend: { type: "string" } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  await main(() => report(positionals[0] ?? "", values));
}
