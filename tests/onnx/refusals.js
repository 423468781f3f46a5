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

function section(title, results) {
  const having = (wanted) => results.filter(({ verdict }) => verdict === wanted);
  const [passed, random, refused] = ["passed", "random", "refused"].map(having);
  const oneLine = (reason) =>
    reason.replace(/^This model has operators.*\n */, "no support for ").replace(/\n */g, "; ");
  return [
    `# ${title}: ${passed.length} of ${results.length} pass, ${random.length} draw random numbers and have the right types and shapes, and ${refused.length} are refused.`,
    ...refused.map(({ name, reason }) => `${name}: ${oneLine(reason)}`),
  ].join("\n");
}

export function listRefusals(results) {
  const [plain, others] = [true, false].map((wanted) => results.filter(({ isPlain }) => isPlain === wanted));
  const head = "# The standard's node cases that are refused on wasm. `npm run test:onnx -- --write` makes this file.";
  return `${head}\n\n${section("Plain types", plain)}\n\n${section("Other types", others)}\n`;
}
