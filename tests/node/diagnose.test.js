import { expect, test } from "@jest/globals";
import { diagnose } from "tensorlane";
import { failure } from "../support/expectations.js";
import { CHAIN } from "../support/tflite.js";

test("a report times each operator, finds no departure, and is plain JSON", async () => {
  const report = await diagnose(CHAIN, Float32Array.of(1, -2, 3, -4));
  expect(JSON.parse(JSON.stringify(report))).toEqual(report);
  expect(report.capabilities.webnn.available).toBe(false);
  const timed = (operator) => ({ operator, backend: "wasm", milliseconds: expect.any(Number) });
  expect(report.backends).toEqual([
    {
      backend: "wasm",
      placement: expect.objectContaining({ backend: "wasm" }),
      webnnShare: 0,
      webgpuShare: 0,
      milliseconds: expect.any(Number),
      differences: { y: 0 },
      operators: ["#0 RELU", "#1 NEG", "#2 ADD"].map(timed),
      firstDeparture: null,
    },
  ]);
});

test("a backend that is missing is part of the report, and a wrong input is an error", async () => {
  const { backends } = await diagnose(CHAIN, new Float32Array(4), { backend: "webnn" });
  expect(backends).toEqual([{ backend: "webnn", error: { code: "backend-unavailable", message: expect.any(String) } }]);
  await failure("invalid-input", () => diagnose(CHAIN, new Float32Array(3)));
});
