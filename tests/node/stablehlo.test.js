// What is refused of StableHLO's operators. Their values are tested in tests/peers.
import { expect, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import { failure } from "../support/expectations.js";
import { elementwise, Op, writeModel } from "../support/tflite.js";

const longs = (values) => BigInt64Array.from(values, BigInt);
const SCALAR = { shape: [] };
const SUM = elementwise(Op.ADD, ["a", "b"], SCALAR);

/** One operator on a float32[4,3], with two row numbers, two rows and a scalar to choose its other operands from. */
function withOperator(op, inputs, tag, fields, body = SUM) {
  const tensors = [
    { name: "x", shape: [4, 3] },
    { name: "indices", dtype: "int32", shape: [2, 1] },
    { name: "updates", shape: [2, 3] },
    { name: "value", shape: [] },
    { name: "y", shape: [-1, 3] },
  ];
  const operators = [{ op, inputs, outputs: [4], options: { tag, fields } }];
  return writeModel({ tensors, inputs: [0, 1, 2, 3], outputs: [4], operators }, body);
}

const gather = ({ offset = [1], collapsed = [0], map = [0], axis = 1, sizes = [1, 3] }) =>
  withOperator(Op.STABLEHLO_GATHER, [0, 1], 16, [...[offset, collapsed, map].map(longs), { long: axis }, longs(sizes)]);

function scatter({ offset = [1], collapsed = [0], map = [0], axis = 1 }, body) {
  const fields = [undefined, ...[offset, collapsed, map].map(longs), { long: axis }, undefined, { int: 1 }];
  return withOperator(Op.STABLEHLO_SCATTER, [0, 1, 2], 7, fields, body);
}

const pad = ({ low = [0, 0], high = [1, 0], interior = [0, 0] }) =>
  withOperator(Op.STABLEHLO_PAD, [0, 3], 10, [low, high, interior].map(longs));

test.each([gather, scatter, pad])("%p loads with its ordinary options", async (write) => {
  const model = await loadModel(write({}));
  expect(model.outputs[0].shape[1]).toBe(3);
  await model.dispose();
});

const BAD_AXES = [
  ...[[], [2], [-1], [0, 1], [1, 1]].map((offset) => ({ offset })),
  ...[[], [2], [0, 0]].map((collapsed) => ({ collapsed })),
  ...[[], [2], [0, 1]].map((map) => ({ map })),
  ...[-1, 0, 3, 2 ** 40].map((axis) => ({ axis })),
];

test.each([
  ...BAD_AXES.flatMap((options) => [gather, scatter].map((write) => [write, options])),
  ...[[1], [1, 4], [2, 3], [1, -1], [1, 2 ** 40]].map((sizes) => [gather, { sizes }]),
  ...[{ low: [0] }, { low: [-6, 0] }, { high: [2 ** 62, 0] }, { interior: [-1, 0] }].map((options) => [pad, options]),
])("%p with %j is an invalid model", (write, options) => failure("invalid-model", () => loadModel(write(options))));

test.each([
  ["a quotient", elementwise(Op.DIV, ["a", "b"], SCALAR)],
  ["the first argument", { ...SUM, operators: [], outputs: [0] }],
  ["twice one argument", { ...SUM, operators: [{ op: Op.ADD, inputs: [1, 1], outputs: [2] }] }],
  [
    "a sum with an activation",
    { ...SUM, operators: [{ ...SUM.operators[0], options: { tag: 11, fields: [{ byte: 1 }] } }] },
  ],
])("a scatter whose subgraph gives %s is refused", async (_name, body) => {
  expect(await failure("unsupported-operator", () => loadModel(scatter({}, body)))).toMatch(/must be one sum, product/);
});

test("a sum of quantized tensors is refused, since LiteRT adds what is stored", () => {
  const graph = elementwise(Op.STABLEHLO_ADD, ["a", "b"], { dtype: "int8", shape: [2], scale: 0.5, zeroPoint: 3 });
  return failure("unsupported-operator", () => loadModel(writeModel(graph)));
});
