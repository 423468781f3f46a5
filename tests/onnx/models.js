// Runs the whole models whose names match a pattern, and prints how far each run is from onnxruntime's answer.
import { parseArgs } from "node:util";
import { launchWebnnChromium } from "../support/browser.js";
import { MODELS, prepare } from "./models/catalog.js";
import { limitOf } from "./models/judge.js";
import { tryInNode, tryOnWebnn } from "./models/trials.js";

const options = { backend: { type: "string", default: "wasm" }, paths: { type: "boolean" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const pattern = new RegExp(positionals[0] ?? "");
const browser = values.backend === "webnn" ? await launchWebnnChromium() : undefined;

const figures = (numbers) => numbers.map((number) => number?.toExponential(1) ?? "(sizes drift)").join(" ");

async function report(model) {
  const files = await prepare(model);
  if (values.paths) return console.log(model.name, files.path, files.answers);
  const results = await (browser ? tryOnWebnn(files, browser) : tryInNode(files, values.backend));
  const wrong = results.find(({ distance }) => distance > limitOf(results));
  if (wrong) process.exitCode = 1;
  const { backend, drifts, reasons = [] } = results.at(-1);
  const verdict = wrong ? `WRONG in ${wrong.output}` : "ok";
  console.log(`${verdict}: ${model.name} on ${backend} is off by ${figures(results.map(({ distance }) => distance))}`);
  for (const cause of Object.keys(drifts))
    console.log(`  onnxruntime, ${cause}, is off by ${figures(results.map((result) => result.drifts[cause]))}`);
  if (reasons.length > 0) console.log(`  ${reasons[0].slice(0, 300)}`);
}

for (const model of MODELS.filter(({ name }) => pattern.test(name))) {
  await report(model).catch((error) => {
    console.log(`FAILED: ${model.name}: [${error.code}] ${error.message}`);
    process.exitCode = 1;
  });
}
await browser?.close();
