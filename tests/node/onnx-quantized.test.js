// Quantized ONNX models must run on the fast kernels. operators.test.js checks their answers.
import { readFile } from "node:fs/promises";
import { expect, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import { decodeBytes, readCases } from "../support/cases.js";
import { statisticsOf } from "../support/statistics.js";

const cases = await readCases(await readFile(new URL("../fixtures/onnx.json.gz", import.meta.url)));
const fast = cases.filter(({ name }) => /^\w+: \w+ fast /.test(name));

test.each(fast.map(({ name, model }) => [name, model]))("%s uses no reference kernel", async (_name, file) => {
  const model = await loadModel(decodeBytes(file), { backend: "wasm" });
  const { stages, plainKernels } = statisticsOf(model);
  await model.dispose();
  expect({ stages, plainKernels }).toEqual({ stages: 1, plainKernels: 0 });
});
