// The committed list of the standard's cases that are refused.
import { join } from "node:path";
import { here } from "./python.js";
import { judgeStandard } from "./standard.js";

export const REFUSALS = join(here, "refused.txt");

/** Gives each case with its `verdict` and `reason`. */
export async function judgeAll(cases, backend) {
  const results = [];
  for (const testCase of cases) results.push({ ...testCase, ...(await judgeStandard(testCase, backend)) });
  return results;
}

const REMARKS = {
  random: "not counted: it draws random numbers, and only its types and shapes are checked",
  inexact:
    "not counted: its expected values are off by more than its tolerance, and ours agree with NumPy's in float64",
};

function section(title, results) {
  const count = (wanted) => results.filter(({ verdict }) => verdict === wanted).length;
  const oneLine = (reason) =>
    reason.replace(/^This model has operators.*\n */, "no support for ").replace(/\n */g, "; ");
  const others = results.filter(({ verdict }) => verdict !== "passed");
  return [
    `# ${title}: of ${results.length}, ${count("passed")} pass and ${count("refused")} are refused.`,
    ...others.map(
      ({ name, verdict, reason }) =>
        `${name}: ${verdict === "wrong" ? "WRONG: " : ""}${REMARKS[verdict] ?? oneLine(reason)}`,
    ),
  ].join("\n");
}

export function listRefusals(results) {
  const [plain, others] = [true, false].map((wanted) => results.filter(({ isPlain }) => isPlain === wanted));
  const head = "# The standard's node cases that do not pass on wasm. `npm run test:onnx -- --write` makes this file.";
  return `${head}\n\n${section("Plain types", plain)}\n\n${section("Other types", others)}\n`;
}
