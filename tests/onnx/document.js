// Makes ONNX's part of docs/operators.md, and fails unless each supported operator is in one of our cases.
import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { inspectModel } from "tensorlane";
import { root } from "../../scripts/lib/paths.js";
import { decodeBytes, readCases } from "../support/cases.js";
import { observe, settleSection, tableOf } from "../support/operator-table.js";
import { runPython } from "./python.js";

/** The type in a case's name, unless none of its tensors has it, as when a row's operands name their own. */
function typeOf({ name }, { inputs, outputs }) {
  const [named, all] = [/, (\w+), opset \d+/.exec(name)?.[1], [...inputs, ...outputs]];
  return (all.find(({ dtype }) => dtype === named) ?? all[0]).dtype;
}

async function surveyOperators() {
  const file = join(root, "build/onnx/operators.onnx");
  mkdirSync(dirname(file), { recursive: true });
  await runPython("every_operator.py", file);
  const { operators, metadata } = await inspectModel(file);
  const standard = metadata.properties.standard.split(" ");
  const names = (test) => operators.filter(test).map(({ name }) => name);
  return {
    supported: names((each) => each.supported),
    refused: names((each) => !each.supported && standard.includes(each.name)),
  };
}

/** An operator that no case stands for is described by the cases that use it. */
async function observeOperators(supported, cases) {
  const seen = [];
  for (const testCase of cases.filter(({ error }) => !error)) {
    const uses = (await inspectModel(decodeBytes(testCase.model))).operators.map(({ name }) => name);
    seen.push({ operator: testCase.operator, uses, ...(await observe(testCase, typeOf)) });
  }
  return supported.map((name) => {
    const users = seen.filter(({ uses }) => uses.includes(name));
    const own = users.filter(({ operator }) => operator === name.split(".").at(-1));
    return [name, own.length > 0 ? own : users];
  });
}

export async function documentOperators(casesFile, write) {
  const { supported, refused } = await surveyOperators();
  const operators = await observeOperators(supported, await readCases(readFileSync(casesFile)));
  const untested = operators.filter(([, observations]) => observations.length === 0).map(([name]) => name);
  if (untested.length > 0) throw new Error(`No row in tests/onnx/families has these operators: ${untested.join(", ")}`);

  const text = `Each operator has the meaning of the file's opset, from 7 to 29. The standard's own cases that are refused are listed, with the reasons, in
[refused.txt](../tests/onnx/refused.txt).

Refused by name: \`ai.onnx.ml\`, the training operators, custom operators, any others that the table lacks, and these of the standard:
${refused.map((name) => `\`${name}\``).join(", ")}.

${tableOf(Object.fromEntries(operators))}`;
  await settleSection("ONNX", text, { script: "test:onnx", write });
}
