// Holds WebGPU's answers to those of peers and of the reference backend.
import { loadModel } from "tensorlane";
import { judge as judgeCorpusModel } from "../../corpus/judge.js";
import { measure } from "../../onnx/models/judge.js";
import { judge, readCases } from "../../support/cases.js";
import { FAMILIES, tryGraph } from "../../support/graphs/patterns.js";
import { preferDevice } from "../../support/prefer-device.js";
import { statisticsOf } from "../../support/statistics.js";
import { onOneDevice, plainest } from "./adapters.js";

const read = async (url) => new Uint8Array(await (await fetch(url)).arrayBuffer());

const loadOn = (gpu, source) => preferDevice("webgpu", (options) => loadModel(source, { ...options, gpu, threads: 1 }));

/** Gives what is wrong with the cases at /cases, and how many ran on the GPU alone. */
export async function judgeCases(host, { isPlain } = {}) {
  const gpu = isPlain ? plainest(host.gpu) : host.gpu;
  const result = { problems: [], onGpu: 0 };
  await onOneDevice(gpu, async () => {
    for (const testCase of await readCases(await read(`${host.url}/cases`))) {
      let model;
      const found = await judge(testCase, async (bytes) => (model = await loadOn(gpu, bytes))).catch((error) => [
        error,
      ]);
      result.problems.push(...found.map((problem) => `${testCase.name}: ${problem}`));
      if (model?.placement.backend === "webgpu") result.onGpu++;
    }
  });
  return result;
}

/** Gives the faults of the random graphs with these indices in each family, and how many nodes they had. */
export async function judgeGraphs(host, indices, { isPlain } = {}) {
  const gpu = isPlain ? plainest(host.gpu) : host.gpu;
  const result = { faults: [], nodes: 0 };
  await onOneDevice(gpu, async () => {
    for (const seed of FAMILIES.flatMap((_, family) => indices.map((index) => family * 1_000_000 + index))) {
      const graph = await tryGraph(FAMILIES[Math.floor(seed / 1_000_000)], seed, [{ backend: "webgpu", gpu }]);
      if (graph.faults.length > 0) result.faults.push([`Seed ${seed}:`, ...graph.faults, graph.listing()].join("\n"));
      result.nodes += graph.nodes.length;
    }
  });
  return result;
}

export async function judgeCorpus({ gpu, url }, entry) {
  const { checkModel } = await (globalThis.document
    ? import("/corpus/check.mjs")
    : (await import("../../support/corpus.js")).importChecker());
  const readCorpusFile = (path) => read(`${url}/corpus/${path}`);
  return judgeCorpusModel(entry, url + entry.url, { prefers: "webgpu", gpu }, { checkModel, readCorpusFile });
}

/** Runs /model/`file` against /answers. */
export async function judgeOnnx({ gpu, url }, file) {
  const model = await loadOn(gpu, `${url}/model/${file}`);
  const shares = [];
  const run = async (inputs) => {
    const outputs = await model.run(inputs);
    shares.push(statisticsOf(model.current).deviceShare);
    return outputs;
  };
  const results = await measure(
    Object.assign(Object.create(model), { run }),
    await (await fetch(`${url}/answers`)).json(),
  );
  return { results, share: Math.min(...shares), reasons: model.reasons };
}
