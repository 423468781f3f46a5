// Makes TFLite's part of docs/operators.md from the cases: `node document.js CASES [--write]`.
import { readFileSync } from "node:fs";
import { readCases } from "../support/cases.js";
import { observe, settleSection, tableOf } from "../support/operator-table.js";

const HEAD = `The operators on [TensorFlow's lists](tflite.md) are supported too. They are checked in whole models, so they have no rows here.

Refused by name: \`CONCAT_EMBEDDINGS\` and the \`STABLEHLO_*\` operators that have no row, for which LiteRT has no kernels either; other Flex, Edge TPU and
custom operators; the types INT2, UINT4 and FLOAT8; multi-axis quantization; and weights in other files.

`;

function typeOf({ name }, { inputs, outputs }) {
  if (/^float32 x \S*int|\(hybrid/.test(name)) return "hybrid";
  const [, plain, named] = /^(plain |quantized )?([a-z]+\d*)\b/.exec(name) ?? [];
  const all = [...inputs, ...outputs];
  const { dtype, quantization } = all.find((each) => each.dtype === named) ?? all[0];
  return (quantization && plain !== "plain " ? "q" : "") + dtype;
}

const [file, flag] = process.argv.slice(2);
const operators = {};
for (const testCase of await readCases(readFileSync(file))) {
  if (/^[A-Z][^+]*$/.test(testCase.operator))
    (operators[testCase.operator] ??= []).push(await observe(testCase, typeOf));
}
await settleSection("TFLite", HEAD + tableOf(operators), { script: "test:peers", write: flag === "--write" });
