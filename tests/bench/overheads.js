// What a call costs when there is next to nothing to compute, and what the cache saves.
import { readFileSync } from "node:fs";
import { corpusModel } from "../support/corpus.js";
import { file } from "../support/faulty-server.js";
import { startServer } from "../support/server.js";
import { SUM } from "../support/tflite.js";
import { median } from "./statistics.js";

const LARGE = "mobilenet_v2_inat_bird_quant";

/** A page's clock is coarse, so each sample is of many calls. */
async function microsecondsPerCall([runtime, bytes]) {
  const load = await (await import("/tests/bench/page/runtimes.js")).start[runtime](1, "wasm");
  const model = await load(Uint8Array.from(bytes));
  const operand = { data: Float32Array.of(1, 2, 3, 4), shape: [2, 2] };
  const [inputs, options] = [{ a: operand, b: operand }, {}];
  const samples = [];
  while (samples.length < 25) {
    const start = performance.now();
    for (let call = 0; call < 1000; call++) await model.run(inputs, options);
    samples.push(performance.now() - start);
  }
  return samples;
}

/** The runtime has started before the first sample, so a cold load is only the model's own. A new query keeps the browser's cache out. */
async function loadTimes(url) {
  const runtime = (await import("tensorlane")).createRuntime({ backend: "wasm", threads: 1 });
  const samples = { cold: [], hit: [] };
  let round = 0;
  const timeLoads = async (count) => {
    const start = performance.now();
    const models = [];
    while (models.length < count) models.push(await runtime.load(`${url}?${round}`));
    const milliseconds = (performance.now() - start) / count;
    await Promise.all(models.map((model) => model.dispose()));
    return milliseconds;
  };
  await timeLoads(1);
  while (++round <= 9) {
    runtime.clear();
    samples.cold.push(await timeLoads(1));
    samples.hit.push(await timeLoads(20));
  }
  return samples;
}

async function inFreshPage({ browser, server, cpu }, work, argument) {
  const page = await browser.open(server.url);
  await cpu.idle();
  return page.evaluate(work, argument).finally(() => page.close());
}

export async function measureOverheads(rig) {
  const call = { model: "a sum of 4 numbers" };
  for (const runtime of ["tensorlane", "litert"])
    call[runtime] = median(await inFreshPage(rig, microsecondsPerCall, [runtime, [...SUM]]));
  const fresh = file(readFileSync(corpusModel(LARGE).path), { "Cache-Control": "max-age=600" });
  const server = await startServer({ routes: { "/model": fresh } });
  const { cold, hit } = await inFreshPage({ ...rig, server }, loadTimes, "/model").finally(() => server.close());
  return { call, cache: { model: LARGE, coldMs: median(cold), hitMs: median(hit) } };
}
