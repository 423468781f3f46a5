// Times "tensorlane/webnn" under its two clients: `loadModel` in Node, and onnxruntime-web in Chromium.

import { loadModel } from "tensorlane";
import { ml, MLGraphBuilder } from "tensorlane/webnn";
import { MODELS } from "../corpus/models.js";
import { launchChromium } from "../support/browser.js";
import { corpusModel, importChecker, readCorpusFile } from "../support/corpus.js";
import { onnxMiniLm } from "../support/hub.js";
import { startServer } from "../support/server.js";
import { timeCalls } from "./page/timing.js";
import { geometricMean, median } from "./statistics.js";
import { alternate } from "./turns.js";

const ROUNDS = 5;
const TURN_MS = 60;

const timesOf = async (turns) => (await alternate(turns, ROUNDS)).map(median);

/** Gives nothing for a model of which WebNN can express no part. */
async function timeModel(name) {
  const { path, cases } = corpusModel(name);
  const [{ signature, steps }] = cases;
  const inputs = await (await importChecker()).readTensors(steps[0].inputs, readCorpusFile);
  const webnn = { ml: { createContext: () => ml.createContext({ threads: 1 }) }, MLGraphBuilder };
  const models = [];
  try {
    for (const options of [{ backend: "wasm" }, { backend: "webnn", webnn }])
      models.push(await loadModel(path, { ...options, threads: 1 }));
    const options = signature === null ? {} : { signature };
    const times = await timesOf(models.map((model) => () => timeCalls(() => model.run(inputs, options), TURN_MS)));
    return { times, backend: models[1].placement.backend };
  } catch (error) {
    if (error.code !== "unsupported-operator") throw error;
    return undefined;
  } finally {
    for (const model of models) await model.dispose();
  }
}

async function reportCorpus() {
  console.log('In Node, on 1 thread: ms on "wasm", ms through our WebNN, and its speed');
  const results = [];
  for (const name of MODELS) {
    const result = await timeModel(name);
    if (!result) continue;
    const [direct, through] = result.times;
    results.push({ ...result, direct, speed: direct / through });
    console.log(
      name.padEnd(44),
      result.backend.padEnd(6),
      ...[direct, through, direct / through].map((value) => value.toFixed(3).padStart(8)),
    );
  }
  const groups = {
    "on WebNN from end to end": ({ backend }) => backend === "webnn",
    "in all": () => true,
    "that take over 1 ms": ({ direct }) => direct > 1,
  };
  for (const [title, belongs] of Object.entries(groups)) {
    const speeds = results.filter(belongs).map(({ speed }) => speed);
    console.log(`Geometric mean of the ${speeds.length} ${title}: ${geometricMean(speeds).toFixed(2)}`);
  }
}

async function reportOnnxRuntime() {
  const [browser, server] = [await launchChromium(), await startServer({ folders: { "/model/": await onnxMiniLm() } })];
  try {
    const turns = [];
    for (const provider of ["wasm", "webnn"]) {
      const page = await browser.open(server.url);
      await page.evaluate(async (provider) => {
        const { install, ml } = await import("tensorlane/webnn");
        await install();
        const { openEncoder } = await import("/tests/support/ort-page.js");
        const chosen =
          provider === "wasm"
            ? provider
            : { name: provider, deviceType: "cpu", context: await ml.createContext({ threads: 1 }) };
        globalThis.run = await openEncoder("/model/onnx/model.onnx", chosen, { batch: 1, length: 128, threads: 1 });
      }, provider);
      turns.push(() =>
        page.evaluate(async () => (await import("/tests/bench/page/timing.js")).timeCalls(globalThis.run, 500)),
      );
    }
    const [own, through] = await timesOf(turns);
    console.log(
      `onnxruntime-web, MiniLM on 128 tokens, 1 thread: ${own.toFixed(1)} ms on its wasm, ${through.toFixed(1)} ms on our WebNN`,
    );
  } finally {
    await Promise.all([browser.close(), server.close()]);
  }
}

await reportCorpus();
await reportOnnxRuntime();
