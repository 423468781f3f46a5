import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "@jest/globals";
import { sample } from "../support/sample.js";
import { judgeAll, listRefusals, REFUSALS } from "./refusals.js";
import { standardCases } from "./standard.js";

const cases = await standardCases();
const wrong = (results) =>
  results.filter(({ verdict }) => verdict === "wrong").map(({ name, reason }) => `${name}: ${reason}`);

let onWasm;
beforeAll(async () => {
  onWasm = await judgeAll(cases, "wasm");
}, 900_000);

test("each of the standard's cases is right on wasm, or is refused", () => {
  expect(wrong(onWasm)).toEqual([]);
});

test("at least 1,650 of the 1,970 cases of plain types pass", () => {
  const plain = onWasm.filter(({ isPlain }) => isPlain);
  expect(plain).toHaveLength(1970);
  expect(plain.filter(({ verdict }) => verdict === "passed").length).toBeGreaterThanOrEqual(1650);
});

test("refused.txt lists the refused cases, as npm run test:onnx -- --write does", () => {
  expect(readFileSync(REFUSALS, "utf8")).toBe(listRefusals(onWasm));
});

/** These need log(1 + x) for a tiny x. Wasm recognizes the log-softmax, but the reference runs the nodes as written. */
const NEEDS_RECOGNITION = /^test_logsoftmax_small_log_probability_.*_expanded/;

test("the reference backend passes the cases that wasm does", async () => {
  const passed = onWasm.filter(({ name, verdict }) => verdict === "passed" && !NEEDS_RECOGNITION.test(name));
  const results = await judgeAll(sample(passed, 4, "ONNX on the reference backend"), "reference");
  expect(results.filter(({ verdict }) => verdict !== "passed").map(({ name, reason }) => `${name}: ${reason}`)).toEqual(
    [],
  );
}, 900_000);
