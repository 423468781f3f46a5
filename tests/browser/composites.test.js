// Layer norms in a Chromium whose WebNN works: it is given each one whole, and its answers are right.
import { readFile } from "node:fs/promises";
import { describe, expect, test } from "@jest/globals";
import { launchWebnnChromium } from "../support/browser.js";
import { preferChannelsFirst, usePages } from "../support/pages.js";

const open = usePages(launchWebnnChromium);

/** Defines `tryOnWebnn`, which compares WebNN with the reference backend, and counts the layer norms that it is given. */
function prepare(isRefused) {
  const { MLContext, MLGraphBuilder } = globalThis;
  const { layerNormalization } = MLGraphBuilder.prototype;
  const { opSupportLimits } = MLContext.prototype;
  let norms;
  MLGraphBuilder.prototype.layerNormalization = function (...args) {
    norms++;
    return layerNormalization.apply(this, args);
  };
  MLContext.prototype.opSupportLimits = function () {
    return { ...opSupportLimits.call(this), ...(isRefused && { layerNormalization: undefined }) };
  };
  globalThis.tryOnWebnn = async (load) => {
    norms = 0;
    const results = [];
    for (const backend of ["reference", "webnn"]) {
      const model = await load({ backend });
      const inputs = model.inputs.map(({ name, dtype, shape }) => {
        const sizes = shape.map(Math.abs);
        const Type = { float32: Float32Array, int32: Int32Array }[dtype];
        const data = Type.from({ length: sizes.reduce((a, b) => a * b) }, (_, i) => 3 + 3 * Math.sin(i * i));
        return [name, { dtype, shape: sizes, data }];
      });
      results.push(Object.values(await model.run(Object.fromEntries(inputs))).flatMap(({ data }) => [...data]));
      await model.dispose();
    }
    return { norms, error: Math.max(...results[0].map((value, i) => Math.abs(value - results[1][i]))) };
  };
}

async function tryAxes(axes) {
  const { buildModel } = await import("tensorlane/graph");
  const floats = (shape) => ({ dataType: "float32", shape });
  const shape = [2, 3, 4, 5];
  const sizes = axes.map((axis) => shape[axis]);
  const scale = Float32Array.from({ length: sizes.reduce((a, b) => a * b) }, (_, i) => Math.cos(i));
  // The pools make the norm follow the context's layout.
  const build = (b) => {
    const pool = (x) => b.maxPool2d(x, { windowDimensions: [1, 1] });
    const options = {
      axes,
      scale: b.constant(floats(sizes), scale),
      bias: b.input("bias", floats(sizes)),
      epsilon: 0.1,
    };
    return pool(b.layerNormalization(pool(b.input("x", floats(shape))), options));
  };
  return globalThis.tryOnWebnn((options) => buildModel(build, options));
}

describe.each([
  ["nhwc", false],
  ["nchw", false],
  ["nhwc", true],
])("in %s, with the method refused: %s", (layout, isRefused) => {
  async function openPrepared(routes) {
    const { page } = await open({ routes });
    if (layout === "nchw") await page.evaluate(preferChannelsFirst);
    await page.evaluate(prepare, isRefused);
    return page;
  }

  test("a built norm runs over any axes", async () => {
    const page = await openPrepared({});
    for (const axes of [[3], [1], [2, 3], [3, 1], [0, 2], [1, 2, 3]]) {
      const { norms, error } = await page.evaluate(tryAxes, axes);
      expect([axes, norms, error < 1e-5 || error]).toEqual([axes, isRefused ? 0 : 1, true]);
    }
  });

  test.each([
    ["keras_transformer", 1],
    ["keras_normalizations", 1],
    ["torch_transformer", 2],
  ])("the norms that %s spells out are found", async (name, count) => {
    const file = await readFile(new URL(`../peers/programs/models/${name}.float.tflite`, import.meta.url));
    const page = await openPrepared({ "/model": file });
    const { norms, error } = await page.evaluate(async () => {
      const { loadModel } = await import("tensorlane");
      return globalThis.tryOnWebnn((options) => loadModel("/model", options));
    });
    expect(norms).toBe(isRefused ? 0 : count);
    expect(error).toBeLessThan(1e-4);
  });
});
