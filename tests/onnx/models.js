// Runs the whole models whose names match a pattern, and prints how far each run is from onnxruntime's answer.
import { parseArgs } from "node:util";
import { launchWebnnChromium } from "../support/browser.js";
import { MODELS, prepare } from "./models/catalog.js";
import { tryInNode, tryOnWebnn } from "./models/trials.js";

const options = { backend: { type: "string", default: "wasm" }, paths: { type: "boolean" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const pattern = new RegExp(positionals[0] ?? "");
const browser = values.backend === "webnn" ? await launchWebnnChromium() : undefined;

const figures = (results, key) => results.map((result) => result[key]?.toExponential(1) ?? "other shapes").join(" ");

async function report(model) {
  const files = await prepare(model);
  if (values.paths) return console.log(model.name, files.path, files.answers);
  const results = await (browser ? tryOnWebnn(files, browser) : tryInNode(files, values.backend));
  const wrong = results.find(({ distance }) => distance > 5e-4);
  if (wrong) process.exitCode = 1;
  const { backend, reasons = [] } = results.at(-1);
  console.log(
    `${wrong ? `WRONG in ${wrong.output}` : "ok"}: ${model.name} on ${backend} is off by ${figures(results, "distance")};`,
    `onnxruntime from itself by ${figures(results, "drift")}`,
    ...reasons.slice(0, 1).map((reason) => `\n  ${reason.slice(0, 300)}`),
  );
}

for (const model of MODELS.filter(({ name }) => pattern.test(name))) {
  await report(model).catch((error) => {
    console.log(`FAILED: ${model.name}: [${error.code}] ${error.message}`);
    process.exitCode = 1;
  });
}
await browser?.close();
