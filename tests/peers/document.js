// Makes docs/operators.md from what the built package does with each case: `node document.js CASES [--write]`.
import { readFileSync, writeFileSync } from "node:fs";
import { format } from "prettier";
import { loadModel } from "tensorlane";
import { judge, readCases } from "../support/cases.js";
import { statisticsOf } from "../support/statistics.js";

const PAGE = new URL("../../docs/operators.md", import.meta.url);
const HEAD = `# Operators

\`npm run test:peers -- --write\` makes this page, by running the [differential suite](../tests/peers/README.md)'s cases.

- **Types** are those of an operator's data that are checked against LiteRT. Others may work too. A \`q\` marks a quantized type, and
  \`hybrid\` is float32 with quantized weights.
- **Fast** lists the types that run on SIMD kernels or plain copies in wasm. The others run on plain loops.
- **WebNN** lists the types that Tensorlane can express in WebNN. A browser may take fewer.

Refused by name: \`CONCAT_EMBEDDINGS\`, for which LiteRT has no kernel either; the \`STABLEHLO_*\` operators other than
\`STABLEHLO_COMPOSITE\`; Flex, Edge TPU and other custom operators; the types INT2, UINT4, FLOAT8 and VARIANT; multi-axis
quantization; and weights in other files.

| Operator | Types | Fast | WebNN |
|-|-|-|-|
`;

/** Asks a WebNN that takes every type of the standard. It gives undefined if the case has nothing to compute. */
async function isExpressible(bytes) {
  const dataTypes = ["float32", "float16", "int32", "uint32", "int64", "uint64", "int8", "uint8"];
  const anyMember = (value) => new Proxy({}, { get: (_target, key) => value(key) });
  const operands = anyMember((key) =>
    key === "dataTypes" ? dataTypes : key === "rankRange" ? undefined : { dataTypes },
  );
  const limits = anyMember((key) => (key === "maxTensorByteLength" ? Infinity : operands));
  let isBuilt = false;
  function MLGraphBuilder() {
    return anyMember((method) => () => {
      isBuilt ||= method === "build";
      return method === "build" ? Promise.resolve({}) : {};
    });
  }
  const ml = { createContext: async () => ({ opSupportLimits: () => limits, createTensor: async () => ({}) }) };
  try {
    const model = await loadModel(bytes, { backend: "webnn", webnn: { ml, MLGraphBuilder }, threads: 1 });
    await model.dispose();
    const { backend, reasons } = model.placement;
    return backend === "wasm" && reasons.length === 0 ? undefined : isBuilt && backend === "webnn";
  } catch (error) {
    if (error.code === "unsupported-operator") return false;
    throw error;
  }
}

function typeOf({ name }, { inputs, outputs }) {
  if (/^float32 x \S*int|\(hybrid/.test(name)) return "hybrid";
  const [, plain, named] = /^(plain |quantized )?([a-z]+\d*)\b/.exec(name) ?? [];
  const all = [...inputs, ...outputs];
  const { dtype, quantization } = all.find((each) => each.dtype === named) ?? all[0];
  return (quantization && plain !== "plain " ? "q" : "") + dtype;
}

async function observe(testCase) {
  const seen = {};
  await judge(testCase, async (bytes) => {
    const model = await loadModel(bytes, { backend: "wasm", threads: 1 });
    Object.assign(seen, { type: typeOf(testCase, model), webnn: await isExpressible(bytes) });
    return {
      run: (...args) => model.run(...args),
      reset: () => model.reset(),
      dispose() {
        seen.fast = statisticsOf(model).plainKernels === 0;
        return model.dispose();
      },
    };
  });
  return seen;
}

function rowOf([operator, observations]) {
  const types = [...new Set(observations.map(({ type }) => type))].sort(
    new Intl.Collator("en", { numeric: true }).compare,
  );
  const mostly = (property) => {
    const having = types.filter((type) => {
      const ofType = observations.filter((each) => each.type === type && each[property] !== undefined);
      return ofType.filter((each) => each[property]).length > ofType.length / 2;
    });
    return having.length === types.length ? "all" : having.join(" ");
  };
  return `| \`${operator}\` | ${types.join(" ")} | ${mostly("fast")} | ${mostly("webnn")} |\n`;
}

const [file, flag] = process.argv.slice(2);
const operators = {};
for (const testCase of await readCases(readFileSync(file))) {
  if (/^[A-Z][^+]*$/.test(testCase.operator)) (operators[testCase.operator] ??= []).push(await observe(testCase));
}
const page = await format(
  HEAD +
    Object.entries(operators)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(rowOf)
      .join(""),
  { parser: "markdown" },
);
if (flag === "--write") writeFileSync(PAGE, page);
else if (readFileSync(PAGE, "utf8") !== page)
  throw new Error("docs/operators.md is stale: run npm run test:peers -- --write");
