// "tensorlane/graph" and "tensorlane/webnn" in pages.

import { describe, expect, test } from "@jest/globals";
import { launchChromium, launchWebnnChromium } from "../support/browser.js";
import { METHODS } from "../support/builder-calls.js";
import { negateInPage, usePages } from "../support/pages.js";

async function installInPage() {
  const native = navigator.ml;
  const { install, ml } = await import("tensorlane/webnn");
  const said = await install();
  const builder = new globalThis.MLGraphBuilder(await navigator.ml.createContext());
  const { shape } = builder.transpose(builder.input("x", { dataType: "float32", shape: [2, 3] }));
  return { said, isOurs: navigator.ml === ml, isNative: navigator.ml === native, shape };
}

describe("where WebNN refuses contexts", () => {
  const open = usePages(launchChromium);

  test("install() replaces it", async () => {
    const { page } = await open();
    expect(await page.evaluate(installInPage)).toEqual({ said: true, isOurs: true, isNative: false, shape: [3, 2] });
  });

  test("a page gets the builder only when it builds", async () => {
    const { page, server } = await open();
    const scripts = () => server.requests.filter((path) => path.endsWith(".js"));
    await page.evaluate(negateInPage, { threads: 1 });
    expect(scripts()).toEqual(["/dist/browser.js"]);
    expect(
      await page.evaluate(async () => (await (await fetch("/dist/browser.js")).text()).includes("recurrentWeight")),
    ).toBe(false);
    const result = await page.evaluate(async () => {
      const { createRuntime, TensorlaneError } = await import("tensorlane");
      const runtime = createRuntime({ threads: 1 });
      const model = await runtime.build("a", (b) => b.neg(b.input("x", { dataType: "int32", shape: [] })));
      const error = await runtime.build("b", (b) => b.neg()).catch((thrown) => thrown);
      return [(await model.run(Int32Array.of(4))).output.data[0], error instanceof TensorlaneError];
    });
    expect(result).toEqual([-4, true]);
    expect(scripts().at(-1)).toBe("/dist/browser.builder.js");
  });
});

describe("where WebNN works", () => {
  const open = usePages(launchWebnnChromium);

  test("install() leaves it alone", async () => {
    const { page } = await open();
    expect(await page.evaluate(installInPage)).toEqual({ said: false, isOurs: false, isNative: true, shape: [3, 2] });
  });

  test("buildModel gives the reference's results there, for random calls of every method", async () => {
    const { page } = await open();
    const { differences, backends } = await page.evaluate(
      async ({ methods, count }) => {
        const { buildModel } = await import("tensorlane/graph");
        const { randomCall } = await import("/tests/support/builder-calls.js");
        const { addCall, firstDifference, numbersOf } = await import("/tests/support/builder-trials.js");
        const { preferDevice } = await import("/tests/support/prefer-device.js");
        async function run(call, backend) {
          let added;
          const load = (options) => buildModel((b) => (added = addCall(b, call)).results, { ...options, threads: 1 });
          const model = await (backend === "webnn" ? preferDevice("webnn", load) : load({ backend }));
          const outputs = Object.values(
            await model.run(
              Object.values(added.inputs).map(({ data }) =>
                data instanceof globalThis.Float16Array ? new Uint16Array(data.buffer) : data,
              ),
            ),
          );
          await model.dispose();
          return {
            placement: model.placement,
            descriptors: Object.values(added.results),
            values: outputs.map(({ dtype, data }) => numbersOf(dtype, data.buffer)),
          };
        }
        const tally = { differences: [], backends: { webnn: 0, mixed: 0, wasm: 0 } };
        for (const method of methods) {
          for (let seed = 0; seed < count; seed += 2) {
            const call = randomCall(method, seed);
            const expected = await run(call, "reference").catch(({ code }) => code);
            if (expected === "invalid-model") continue;
            const actual = await run(call, "webnn").catch((error) => error);
            // Chromium declares uint64, and then fails to build with it.
            if (actual.code === "backend-failed" && expected.descriptors[0].dataType === "uint64") continue;
            const problem = actual.message ?? firstDifference(actual, expected);
            if (problem) tally.differences.push(`${problem} in ${JSON.stringify(call)}`);
            else tally.backends[actual.placement.backend]++;
          }
        }
        return tally;
      },
      { methods: METHODS, count: Number(process.env.TENSORLANE_CALLS ?? 12) },
    );
    expect(differences).toEqual([]);
    expect(backends.webnn).toBeGreaterThan(backends.wasm + backends.mixed);
  }, 600_000);
});
