// A run borrows the memory for its intermediate tensors, and an idle model holds none of it.
import { describe, expect, test } from "@jest/globals";
import { loadModel } from "tensorlane";
import { buildModel } from "tensorlane/graph";
import { inNewProcess } from "../support/memory/child.js";
import { UNET } from "../support/memory/models.js";
import { statisticsOf } from "../support/statistics.js";

const RAN = expect.stringMatching(/^ran/);
const heapOf = async (model) => (await statisticsOf(model)).heap;

test("a model holds no arena after its runs", async () => {
  const model = await loadModel(UNET, { backend: "wasm" });
  const before = await heapOf(model);
  // The arenas take 8 and 33 MB.
  for (const side of [256, 512])
    await model.run({ a_0: { data: new Float32Array(side * side * 3), shape: [1, side, side, 3] } });
  expect((await heapOf(model)) - before).toBeLessThan(1e6);
  await model.dispose();
});

test("an image that needs 3 GB runs after a smaller one", async () => {
  const sizes = [3000, 5000].map((height) => [height, 4000]);
  expect((await inNewProcess("runSizes", sizes)).result).toEqual([RAN, RAN]);
}, 120_000);

describe("in a wasm memory of 256 MiB", () => {
  test("sizes run in any order with other models loaded between, unless the run itself does not fit", async () => {
    const sizes = [600, 900, 1200, 2000, 1500, 600].map((height) => [height, 1000]);
    const { result } = await inNewProcess("runSizes", sizes, { isSmallDevice: true });
    expect(result).toEqual([RAN, RAN, RAN, "out-of-memory", RAN, result[0]]);
  }, 60_000);

  test("a run gives the same answer when the free memory is in two pieces, and neither holds its arena", async () => {
    const { result } = await inNewProcess("runAroundModel", [1100, 1000]);
    expect(result).toEqual({ before: RAN, after: result.before });
  }, 60_000);
});

describe("an idle model", () => {
  const inBytes = (builder, x, operate) => {
    const scale = builder.constant({ dataType: "float32", shape: [1, 1, 1, 1] }, Float32Array.of(1));
    const zero = builder.constant({ dataType: "int8", shape: [1, 1, 1, 1] }, Int8Array.of(0));
    const rounded = (value) => builder.dequantizeLinear(builder.quantizeLinear(value, scale, zero), scale, zero);
    return rounded(operate(rounded(x)));
  };
  // At these sides, a table with a pointer for each tap of each pixel would take 25 to 50 MB.
  const OPERATORS = [
    ["resample2d", 700, (b, x) => b.resample2d(x, { mode: "linear", scales: [2, 2], axes: [1, 2] })],
    ["maxPool2d", 1300, (b, x) => inBytes(b, x, (y) => b.maxPool2d(y, { windowDimensions: [5, 5], layout: "nhwc" }))],
  ];

  test.each(OPERATORS)("with %s holds nothing that grows with its image", async (_, side, operate) => {
    const open = (size, backend) =>
      buildModel((b) => operate(b, b.input("x", { dataType: "float32", shape: [1, size, size, 2] })), { backend });
    const image = (size) => new Float32Array(size * size * 2).map((_zero, i) => i % 97);
    const [small, reference] = [await open(9, "wasm"), await open(9, "reference")];
    const expected = await reference.run(image(9));
    expect(await small.run(image(9))).toEqual(expected);

    const before = await heapOf(small);
    const [large, pixels] = [await open(side, "wasm"), image(side)];
    const [first, second] = [await large.run(pixels), await large.run(pixels)];
    expect((await heapOf(small)) - before).toBeLessThan(1e6);
    expect((await statisticsOf(large)).plainKernels).toBe(0);
    expect(Buffer.compare(Buffer.from(first.output.data.buffer), Buffer.from(second.output.data.buffer))).toBe(0);
    expect(await small.run(image(9))).toEqual(expected);
    await Promise.all([small, reference, large].map((model) => model.dispose()));
  });
});
