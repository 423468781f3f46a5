// The tables of docs/operators.md, which say what the built package does with each operator's cases.
import { readFileSync, writeFileSync } from "node:fs";
import { format } from "prettier";
import { loadModel } from "tensorlane";
import { judge } from "./cases.js";
import { statisticsOf } from "./statistics.js";

const PAGE = new URL("../../docs/operators.md", import.meta.url);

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

/** `typeOf(testCase, model)` names the type that the case stands for. */
export async function observe(testCase, typeOf) {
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

/** @param {Record<string, object[]>} operators what `observe` gave for the cases of each */
export function tableOf(operators) {
  const rows = Object.entries(operators).sort(([a], [b]) => (a < b ? -1 : 1));
  return `| Operator | Types | Fast | WebNN |\n|-|-|-|-|\n${rows.map(rowOf).join("")}`;
}

/** Rewrites the section under a heading, or else fails if it differs from `text`. `script` is the npm script that rewrites it. */
export async function settleSection(heading, text, { script, write }) {
  const page = readFileSync(PAGE, "utf8");
  const sections = page
    .split(/^(?=## )/m)
    .map((each) => (each.startsWith(`## ${heading}\n`) ? `## ${heading}\n\n${text}\n` : each));
  const current = await format(sections.join(""), { parser: "markdown" });
  if (write) writeFileSync(PAGE, current);
  else if (page !== current) throw new Error(`docs/operators.md is stale: run npm run ${script} -- --write`);
}
