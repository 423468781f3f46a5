import { describe, expect, test } from "@jest/globals";
import { launchWebnnChromium } from "../support/browser.js";
import { corpusModel } from "../support/corpus.js";
import { preferChannelsFirst, usePages } from "../support/pages.js";
import { MODELS, WHOLE_ON_WEBNN } from "./models.js";

const open = usePages(launchWebnnChromium);

async function judgeInPage(entry) {
  const { judge } = await import("/tests/corpus/judge.js");
  return judge(entry, entry.url, { prefers: "webnn" }, await import("/tests/support/corpus-page.js"));
}

describe.each(["nhwc", "nchw"])("in a context that prefers %s", (layout) => {
  const shares = {};

  test.each(MODELS)("%s", async (name) => {
    const { page } = await open();
    if (layout === "nchw") await page.evaluate(preferChannelsFirst);
    const { verdict, placement, share } = await page.evaluate(judgeInPage, corpusModel(name));
    expect(verdict).toEqual({ name, status: "pass" });
    expect(placement.backend).toMatch(WHOLE_ON_WEBNN.includes(name) ? /^webnn$/ : /./);
    shares[name] = share;
  });

  test("at least 50 models do nine tenths of their arithmetic on WebNN", () => {
    expect(Object.values(shares).filter((share) => share >= 0.9).length).toBeGreaterThanOrEqual(50);
  });
});

test("NCHW costs a MobileNet a transpose at its input, not one for each layer", async () => {
  const { page } = await open();
  await page.evaluate(preferChannelsFirst);
  const calls = await page.evaluate(async (url) => {
    const { prototype } = globalThis.MLGraphBuilder;
    const seen = [];
    for (const method of ["transpose", "conv2d"]) {
      const original = prototype[method];
      prototype[method] = function (...args) {
        seen.push(args[2]?.inputLayout ?? method);
        return original.apply(this, args);
      };
    }
    await (await import("tensorlane")).loadModel(url, { backend: "webnn" });
    return seen;
  }, corpusModel("mobilenet_v2_inat_bird_quant").url);
  expect(calls.filter((call) => call !== "nchw")).toEqual(["transpose"]);
  expect(calls.length).toBeGreaterThan(50);
});

// The corpus's stateful models are too small for a trial. tests/browser/auto.test.js has one that is not.
test.each(["mobilenet_v2_inat_bird_quant", "face_landmark"])(
  'under "auto", %s agrees with a device that is faster, and loses nothing when that is lost',
  async (name) => {
    const { page } = await open();
    const { verdict, backends } = await page.evaluate(async (entry) => {
      const { checkModel, readCorpusFile } = await import("/tests/support/corpus-page.js");
      const { loadModel } = await import("tensorlane");
      // On this clock, a dispatch takes half as long as anything else.
      let now = 0;
      performance.now = () => ++now;
      const context = await navigator.ml.createContext();
      const { dispatch } = context;
      context.dispatch = (...args) => {
        now -= 0.5;
        dispatch.apply(context, args);
      };
      const model = await loadModel(entry.url, {
        threads: 1,
        webnn: { ml: { createContext: async () => context }, MLGraphBuilder: globalThis.MLGraphBuilder },
      });
      const backends = [];
      async function run(...args) {
        if (backends.length === 0) {
          do await model.run(...args);
          while (model.placement.reasons.some(({ code }) => code === "webnn-deferred"));
          backends.push(model.placement.backend);
          await model.reset();
        }
        const running = model.run(...args);
        if (backends.length === 1) context.destroy();
        const outputs = await running;
        backends.push(model.placement.backend);
        return outputs;
      }
      const load = () => model.reset().then(() => ({ run, dispose() {} }));
      return { verdict: await checkModel(entry, { load, read: readCorpusFile }), backends };
    }, corpusModel(name));
    expect(verdict).toEqual({ name, status: "pass" });
    expect([backends[0] === "wasm", backends.at(-1)]).toEqual([false, "wasm"]);
  },
);

test.each([{ backend: "webnn" }, { backend: "wasm" }, { backend: "reference" }, { worker: true }])(
  "two forks of a wake-word model do not share state, with %j",
  async (options) => {
    const { page } = await open();
    const entry = corpusModel("wake_word_okay_nabu_v2");
    const verdicts = await page.evaluate(
      async ([entry, options]) => {
        const { checkModel, readCorpusFile } = await import("/tests/support/corpus-page.js");
        const model = await (await import("tensorlane")).loadModel(entry.url, options);
        return Promise.all([0, 1].map(() => checkModel(entry, { load: () => model.fork(), read: readCorpusFile })));
      },
      [entry, options],
    );
    expect(verdicts.map(({ status }) => status)).toEqual(["pass", "pass"]);
  },
);
