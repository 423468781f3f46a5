// The rows of tests/onnx/families check these networks' values. This checks the graphs that they become.
import { expect, jest, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import * as webnn from "tensorlane/webnn";
import { statisticsOf, withModel } from "../support/expectations.js";
import { node, writeOnnx } from "../support/onnx.js";

const ones = (shape) => new Float32Array(shape.reduce((count, size) => count * size)).fill(1);
const constant = (name, ...shape) => ({ name, shape, data: ones(shape) });

/** Runs a graph on ones through WebNN, and counts the calls of some of its builder's methods. */
async function countCalls(graph, methods) {
  const spies = methods.map((method) => jest.spyOn(webnn.MLGraphBuilder.prototype, method));
  const inputs = Object.fromEntries(graph.inputs.map(({ name, shape }) => [name, ones(shape)]));
  await withModel(writeOnnx(graph), { backend: "webnn", webnn }, (model) => model.run(inputs));
  const counts = Object.fromEntries(methods.map((method, i) => [method, spies[i].mock.calls.length]));
  for (const spy of spies) spy.mockRestore();
  return counts;
}

test.each([[[6]], [[6, 5]]])("a network over %j is transposed only at its ends, and its norms fold", async (sizes) => {
  const window = sizes.map(() => 1);
  const block = (x, y) => [
    node("Conv", [x, "filter"], `${y} sums`),
    node("BatchNormalization", [`${y} sums`, "each", "each", "each", "each"], `${y} normal`),
    node("Relu", `${y} normal`, y),
  ];
  const graph = {
    nodes: [
      ...block("x", "a"),
      // The shortcut has the order of the input, and the gate has one channel.
      node("Sub", ["x", "a"], "joined"),
      node("Conv", ["joined", "narrow"], "gate"),
      node("Div", ["joined", "gate"], "gated"),
      node("MaxPool", "gated", "pooled", { kernel_shape: window }),
      ...block("pooled", "y"),
    ],
    inputs: [{ name: "x", shape: [2, 4, ...sizes] }],
    outputs: [{ name: "y" }],
    initializers: [constant("filter", 4, 4, ...window), constant("narrow", 1, 4, ...window), constant("each", 4)],
  };
  expect(await countCalls(graph, ["transpose", "mul", "add"])).toEqual({ transpose: 2, mul: 0, add: 0 });
});

test.each([
  ["Conv", [4, 4, 3, 3], {}],
  ["Conv", [4, 1, 3, 3], { group: 4 }],
  ["ConvTranspose", [4, 2, 3, 3], { strides: [2, 2], group: 2 }],
])("%s by a filter of %j that is an input runs on fast kernels", async (op, shape, attributes) => {
  const inputs = [
    { name: "x", shape: [1, 4, 5, 5] },
    { name: "filter", shape },
    { name: "bias", shape: [4] },
  ];
  const nodes = [node(op, ["x", "filter", "bias"], "y", attributes)];
  const model = await loadModel(writeOnnx({ nodes, inputs, outputs: [{ name: "y" }] }), { backend: "wasm" });
  await model.run(Object.fromEntries(inputs.map((input) => [input.name, ones(input.shape)])));
  expect(statisticsOf(model).plainKernels).toBe(0);
  await model.dispose();
});
