import { watchPage } from "../../support/gpu-watch.js";

/**
 * Call it before a runtime loads. It gives a function to call after the first run, with another run. That gives the
 * counts up to then as `firstRun`, and those of the other as `eachRun`.
 */
export function observeGpu(backend) {
  if (backend !== "webgpu") return async () => ({});
  const watch = watchPage();
  return async (run) => ({ firstRun: { ...watch.counts }, eachRun: await watch.during(run) });
}
