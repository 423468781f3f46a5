import { expect } from "@jest/globals";
import { loadModel, TensorlaneError } from "tensorlane";
import { NEGATE } from "./tflite.js";

export { statisticsOf } from "./statistics.js";

/** Expects `work` to throw or reject with a TensorlaneError of this code, and gives the message. */
export async function failure(code, work) {
  const error = await (async () => work())().then(
    () => "no error",
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(TensorlaneError);
  expect({ code: error.code, message: error.message }).toEqual({ code, message: expect.any(String) });
  return error.message;
}

/** Loads a model, hands it to `use`, and disposes of it. */
export async function withModel(source, options, use) {
  const model = await loadModel(source, options);
  try {
    return await use(model);
  } finally {
    await model.dispose();
  }
}

export async function expectLoadsAndNegates(source = NEGATE, options = {}) {
  const { y } = await withModel(source, options, (model) => model.run(Float32Array.of(1, -2, 3, 4)));
  expect([...y.data]).toEqual([-1, 2, -3, -4]);
}
