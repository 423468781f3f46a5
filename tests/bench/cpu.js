// Reads the browser's use of the CPU, over all of its processes.

import { setTimeout as sleep } from "node:timers/promises";

const WINDOW_MS = 50;
/** CPU time is counted in ticks of 10 ms, and an idle browser still spends one now and then. */
const IDLE_MS = 15;
const PATIENCE_MS = 30_000;

/** @param {import("playwright-core").Page} page Any page of the browser; it may be closed afterwards. */
export async function watchCpu(page) {
  const session = await page.context().browser().newBrowserCDPSession();

  async function usedMs() {
    const { processInfo } = await session.send("SystemInfo.getProcessInfo");
    return processInfo.reduce((sum, { cpuTime }) => sum + 1000 * cpuTime, 0);
  }

  /** Waits until no thread pool spins and no wasm is being optimized, either of which would slow the next measurement. */
  async function idle() {
    const deadline = performance.now() + PATIENCE_MS;
    while (performance.now() < deadline) {
      const usedBefore = await usedMs();
      await sleep(WINDOW_MS);
      // A process that exits takes its time out of the sum, and such a window proves nothing.
      if (Math.abs((await usedMs()) - usedBefore) < IDLE_MS) return;
    }
    throw new Error(`The browser was still busy ${PATIENCE_MS / 1000} s after a run.`);
  }

  return { idle };
}
