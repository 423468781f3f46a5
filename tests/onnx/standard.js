// The standard's node cases, judged as its own runner does. As a program, it runs those whose names match a pattern.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { loadModel } from "tensorlane";
import { cached, digestOfFiles } from "../../scripts/lib/cache.js";
import { decodeBytes, decodeTensor, describeType, widened } from "../support/cases.js";
import { requirements, runPython } from "./python.js";

/** Two units in the last place. */
const BFLOAT16_TOLERANCE = 2 ** -6;

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

/** Lists the cases. `path` is that of a case's JSON file, beside which lies its model as an ONNX file. */
export async function standardCases() {
  const key = [requirements, digestOfFiles("tests/onnx/dump_standard.py")];
  const folder = await cached("onnx-standard", key, (target) => runPython("dump_standard.py", target));
  return readJson(join(folder, "index.json")).map((each) => ({ ...each, path: join(folder, `${each.name}.json`) }));
}

/** NumPy's `assert_allclose`, except that integers and strings must be equal. */
function difference(actual, expected, { rtol, atol }) {
  const share = expected.dtype === "bfloat16" ? Math.max(rtol, BFLOAT16_TOLERANCE) : rtol;
  const isFloat = /float|complex/.test(expected.dtype);
  const [found, wanted] = [actual, expected].map((tensor) => widened(tensor).data);
  const isClose = (a, b) => isFloat && Number.isFinite(b) && Math.abs(a - b) <= atol + share * Math.abs(b);
  const wrong = [...wanted.keys()].filter((at) => !Object.is(found[at], wanted[at]) && !isClose(found[at], wanted[at]));
  if (wrong.length === 0) return undefined;
  const examples = wrong.slice(0, 3).map((at) => `[${at}] is ${found[at]}, not ${wanted[at]}`);
  return `has ${wrong.length} of ${wanted.length} values wrong: ${examples.join("; ")}`;
}

async function findProblem(model, { steps, ...tolerance }, isRandom) {
  if (steps.length === 0) return "it loaded, though the API cannot carry its inputs or outputs";
  for (const { inputs, outputs } of steps) {
    const tensors = Object.entries(inputs).map(([name, tensor]) => [name, decodeTensor(tensor)]);
    const actual = await model.run(Object.fromEntries(tensors));
    const [names, expectedNames] = [actual, outputs].map((each) => Object.keys(each).sort().join(", "));
    if (names !== expectedNames) return `the outputs are ${names}, not ${expectedNames}`;
    for (const [name, encoded] of Object.entries(outputs)) {
      const expected = decodeTensor(encoded);
      const [type, expectedType] = [actual[name], expected].map(describeType);
      if (type !== expectedType) return `${name} is ${type}, not ${expectedType}`;
      const problem = !isRandom && difference(actual[name], expected, tolerance);
      if (problem) return `${name} ${problem}`;
    }
  }
  return undefined;
}

/**
 * A case that draws random numbers is judged on its types and shapes only, so at best it is "random". One whose
 * own answer is off by more than its tolerance is judged against a float64 one, so at best it is "inexact".
 * @returns {Promise<{ verdict: "passed" | "random" | "inexact" | "refused" | "wrong", reason?: string }>}
 */
export async function judgeStandard({ path, isRandom, isInexact }, backend) {
  const testCase = readJson(path);
  let model;
  try {
    model = await loadModel(decodeBytes(testCase.model), { backend, threads: 1 });
    const reason = await findProblem(model, testCase, isRandom);
    return reason ? { verdict: "wrong", reason } : { verdict: isRandom ? "random" : isInexact ? "inexact" : "passed" };
  } catch (error) {
    if (error.code === "unsupported-operator") return { verdict: "refused", reason: error.message };
    return { verdict: "wrong", reason: `[${error.code}] ${error.message}` };
  } finally {
    await model?.dispose();
  }
}

async function report(pattern, { backend, plain, quiet }) {
  const cases = (await standardCases()).filter(({ name, isPlain }) => pattern.test(name) && (isPlain || !plain));
  const [ofPlain, ofOthers] = [0, 1].map(() => ({ passed: 0, random: 0, inexact: 0, refused: 0, wrong: 0 }));
  const refusals = new Map();
  for (const testCase of cases) {
    const { verdict, reason } = await judgeStandard(testCase, backend);
    (testCase.isPlain ? ofPlain : ofOthers)[verdict]++;
    if (verdict === "wrong") console.log(`WRONG ${testCase.name}: ${reason}`);
    if (verdict === "refused") refusals.set(reason, [...(refusals.get(reason) ?? []), testCase.name]);
  }
  for (const [reason, names] of quiet ? [] : refusals)
    console.log(`refused ${names[0]}${names.length > 1 ? ` and ${names.length - 1} more` : ""}: ${reason}`);
  console.log("Plain types:", ofPlain, "\nOther types:", ofOthers);
  if (ofPlain.wrong + ofOthers.wrong > 0) process.exitCode = 1;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const flag = { type: "boolean" };
  const options = { backend: { type: "string", default: "wasm" }, plain: flag, quiet: flag };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  await report(new RegExp(positionals[0] ?? "", "i"), values);
}
