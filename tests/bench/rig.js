// Starts the browser and the server of a benchmark, and measures the machine's peak.

import { launchChromium, launchWebgpuChromium, launchWebnnChromium } from "../support/browser.js";
import { startServer } from "../support/server.js";
import { watchCpu } from "./cpu.js";

/**
 * Calls `work` with `{ browser, server, backend, cpu, peak }`, where `peak` is a core's rate in billions of
 * multiply-adds a second. `folders` and `routes` are served besides the usual ones.
 */
export async function withRig({ backend = "wasm", folders, routes }, work) {
  const browser = await { wasm: launchChromium, webnn: launchWebnnChromium, webgpu: launchWebgpuChromium }[backend]();
  const server = await startServer({ folders, routes });
  try {
    // A browser's first page pays for starting the rest of it, so this one is measured by no runtime.
    const firstPage = await browser.open(server.url);
    const cpu = await watchCpu(firstPage);
    await cpu.idle();
    const peak = await firstPage.evaluate(async () => (await import("/tests/bench/page/peak.js")).peakProducts());
    await firstPage.close();
    return await work({ browser, server, backend, cpu, peak });
  } finally {
    await Promise.all([browser.close(), server.close()]);
  }
}
