// Each case of the differential suite is exported and right on Arm's reference model, or is refused by name.
import { readFile } from "node:fs/promises";
import { expect, test } from "@jest/globals";
import { judge, readCases } from "../support/cases.js";
import { sample } from "../support/sample.js";
import { TARGETS, useArm } from "./arm.js";

/** Those that Arm NN maps. Only a limit of the format may stand in their way. */
const COVERED = new Set(
  `RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 LEAKY_RELU PRELU GELU HARD_SWISH LOGISTIC TANH SOFTMAX ADD SUB MUL MAXIMUM
  SQUARED_DIFFERENCE RSQRT EXP LOG CONV_2D CONV_3D DEPTHWISE_CONV_2D TRANSPOSE_CONV FULLY_CONNECTED BATCH_MATMUL
  MAX_POOL_2D AVERAGE_POOL_2D MEAN SUM REDUCE_MAX REDUCE_MIN QUANTIZE DEQUANTIZE CONCATENATION SPLIT SPLIT_V PACK SLICE
  STRIDED_SLICE GATHER PAD PADV2 RESHAPE TRANSPOSE RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR DEPTH_TO_SPACE
  BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND`.split(/\s+/),
);
const LIMIT = /TOSA has no \w+ tensors|at most 6 axes|must be a constant|decided at run time/;
const NAMED = /^ {2}(#\d+ |[\w.]+ ").+: ./;

/** docs/tosa.md lists these. The first are computed in float. */
const IN_FLOAT = /^int16 (DIV|x int16 FULLY_CONNECTED|\w+\(.*run-time bias)/;
const ROUNDED_OTHERWISE = /^uint8 RESIZE_BILINEAR/;

const file = process.env.TENSORLANE_CASES ?? new URL("../fixtures/operators.json.gz", import.meta.url);
const cases = sample(await readCases(await readFile(file)), 2, "TOSA");
const load = useArm();

/** An export checks no index, and has an int64 input as int32. */
function applies({ error, inputs = {} }) {
  const fits = ({ data }) =>
    new BigInt64Array(Uint8Array.from(Buffer.from(data, "base64")).buffer).every((x) => x === BigInt.asIntN(32, x));
  return !error && Object.values(inputs).every((tensor) => tensor.dtype !== "int64" || fits(tensor));
}

function targetOf({ name, steps }) {
  const tensors = steps.flatMap(({ inputs, outputs }) => Object.values({ ...inputs, ...outputs }));
  const hasFloats = IN_FLOAT.test(name) || tensors.some(({ dtype }) => dtype.includes("float"));
  return /^(u?int8|int16) /.test(name) && !hasFloats ? TARGETS.integers : TARGETS.any;
}

test.each(cases.filter(({ steps }) => steps.some(applies)).map((each) => [each.name, each]))(
  "%s",
  async (name, testCase) => {
    // The judge wants the very bits from a reference backend.
    const placement = { backend: IN_FLOAT.test(name) || ROUNDED_OTHERWISE.test(name) ? "other" : "reference" };
    const problems = await judge({ ...testCase, steps: testCase.steps.filter(applies) }, async (bytes) => ({
      ...(await load(bytes, targetOf(testCase))),
      placement,
    }));
    const isCovered = testCase.operator.split("+").every((operator) => COVERED.has(operator));
    const isRefusal = (problem) => {
      const [first, ...obstacles] = problem.split("\n");
      const isFair = (line) => NAMED.test(line) && (!isCovered || LIMIT.test(line));
      return first.includes("[unsupported-operator]") && obstacles.length > 0 && obstacles.every(isFair);
    };
    expect(problems.filter((problem) => !isRefusal(problem))).toEqual([]);
  },
);
