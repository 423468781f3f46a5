// A buffer that has been transferred is a coded error wherever bytes are taken.
import { expect, test } from "@jest/globals";
import { createRuntime, dequantize, diagnose, inspectModel, loadModel, quantize } from "tensorlane";
import { buildModel, loadSafetensors } from "tensorlane/graph";
import { exportTosa } from "tensorlane/tosa";
import { imageToTensor } from "tensorlane/vision";
import { expectLoadsAndNegates, failure, withModel } from "../support/expectations.js";
import { elementwise, NEGATE, Op, writeModel } from "../support/tflite.js";

function detach(data) {
  const buffer = data.buffer ?? data;
  structuredClone(buffer, { transfer: [buffer] });
  return data;
}

const LOADS = {
  loadModel,
  inspectModel,
  exportTosa,
  "a worker": (source) => loadModel(source, { worker: true }),
  "a runtime": (source) => createRuntime().load(source, { signal: new AbortController().signal }),
  diagnose: (source) => diagnose(source, new Float32Array(4)),
};

test.each(Object.entries({ ...LOADS, loadSafetensors }))("as the source of %s", async (_name, load) => {
  for (const view of [(buffer) => buffer, (buffer) => new Uint8Array(buffer), (buffer) => new DataView(buffer)]) {
    expect(await failure("invalid-model", () => load(detach(view(NEGATE.slice().buffer))))).toMatch(/detached/);
  }
  await expectLoadsAndNegates();
});

test.each(Object.entries(LOADS))("at any step of a load by %s", async (_name, load) => {
  const outcomes = new Set();
  for (let steps = 0; steps < 60; steps++) {
    const bytes = NEGATE.slice();
    const loading = load(bytes).then(
      (result) => result.dispose?.(),
      (error) => outcomes.add(`${error.code}: ${error.message}`),
    );
    for (let step = 0; step < steps; step++) await undefined;
    detach(bytes);
    await loading;
  }
  expect([...outcomes]).toEqual([expect.stringMatching(/^invalid-model: The model is detached/)]);
});

test.each([{}, { worker: true }])("as an input of any length, with %j", (options) =>
  withModel(writeModel(elementwise(Op.NEG, ["x"], { shape: [-1] })), options, async (model) => {
    expect(await failure("invalid-input", () => model.run(detach(new Float32Array(4))))).toMatch(/"x" is detached/);
    expect((await model.run(new Float32Array(0))).y.shape).toEqual([0]);
  }),
);

test("as values, a constant or an image", async () => {
  const [info, gone] = [{ dtype: "float32", shape: [1, 2, 2, 3] }, () => detach(new Float32Array(4))];
  for (const convert of [quantize, dequantize])
    expect(await failure("invalid-input", () => convert(gone(), info))).toMatch(/detached/);
  const build = (builder) => builder.constant({ dataType: "float32", shape: [4] }, gone());
  expect(await failure("invalid-model", () => buildModel(build))).toMatch(/detached/);
  const pixels = detach(new Uint8Array(16));
  for (const image of [pixels, pixels.buffer, { data: pixels, width: 2, height: 2 }])
    expect(await failure("invalid-input", () => imageToTensor(image, info, { range: [0, 1] }))).toMatch(/detached/);
});
