import { describe, expect, test } from "@jest/globals";
import { launchChromium, launchWebnnChromium } from "../support/browser.js";
import { preferChannelsFirst, usePages } from "../support/pages.js";
import { tinyEncoder, TORCH } from "../support/torch-fixtures.js";

describe.each([
  ["wasm", launchChromium],
  ["webnn", launchWebnnChromium],
])("on %s", (backend, launch) => {
  const open = usePages(launch);

  test.each(backend === "webnn" ? ["nhwc", "nchw"] : ["nhwc"])("each layer matches PyTorch, in %s", async (layout) => {
    const { page } = await open();
    if (layout === "nchw") await page.evaluate(preferChannelsFirst);
    for (const each of TORCH.layers) {
      const found = await page.evaluate(
        async ([each, backend]) => (await import("/tests/support/torch-trials.js")).tryLayer(each, { backend }),
        [each, backend],
      );
      expect([each.name, found.backend, found.error < 1e-5 || found.error]).toEqual([each.name, backend, true]);
    }
  });

  async function tryInPage(name, options) {
    const { page } = await open({ folders: { "/model/": tinyEncoder(name) } });
    return page.evaluate(
      async ([answers, options]) => {
        const bert = await (await import("tensorlane/bert")).loadBert("model", options);
        const found = await (await import("/tests/support/torch-trials.js")).tryEncoder(bert, answers);
        return { ...found, backend: bert.placement.backend };
      },
      [TORCH.encoders[name], { backend, ...options }],
    );
  }

  test.each(Object.keys(TORCH.encoders))("the tiny %s matches Python", async (name) => {
    const { hidden, logits, embedding, ...rest } = await tryInPage(name, { worker: name === "roberta" });
    expect(rest).toMatchObject({ miscut: [], backend });
    for (const error of [hidden, logits, embedding]) expect(error).toBeLessThan(2e-5);
  });

  test("an encoder in int8 is close", async () => {
    const found = await tryInPage("embedder", { weights: "int8" });
    expect(found.backend).toBe(backend);
    expect(found.cosine).toBeGreaterThan(0.99);
  });

  test("layers work with the builder that a runtime fetches", async () => {
    const { page } = await open();
    const answer = await page.evaluate(async (backend) => {
      const [{ createRuntime }, { layers }] = [await import("tensorlane"), await import("tensorlane/graph")];
      const weight = { dtype: "float32", data: Float32Array.of(2), shape: [1, 1] };
      const model = await createRuntime({ backend }).build("double", (builder) =>
        layers.linear(builder, builder.input("x", { dataType: "float32", shape: [1] }), { weight }),
      );
      return (await model.run(Float32Array.of(21))).output.data[0];
    }, backend);
    expect(answer).toBe(42);
  });
});
