// Tensorlane in Node. It answers each line, a number of milliseconds, with the times of the runs that fit into them.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { loadModel } from "tensorlane";
import { importChecker } from "../../support/corpus.js";
import { timeCalls } from "../page/timing.js";

const { model: entry, threads } = JSON.parse(process.argv[2]);
const { checkModel, readTensors } = await importChecker();
const read = (path) => readFile(join(entry.folder, path));
const load = () => loadModel(entry.path, { backend: "wasm", threads });

const { status, message } = await checkModel(entry, { load, read });
console.log(JSON.stringify(status === "pass" ? {} : { failure: `gives a wrong answer: ${message}` }));

const [{ signature, steps }] = entry.cases;
const [model, inputs] = [await load(), await readTensors(steps[0].inputs, read)];
const options = signature === null ? {} : { signature };
for await (const line of createInterface(process.stdin))
  console.log(JSON.stringify(await timeCalls(() => model.run(inputs, options), Number(line))));
