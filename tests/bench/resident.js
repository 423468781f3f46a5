// Reads the memory of the process that holds a page and its workers. It needs Linux.
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

const INTERVAL_MS = 100;
const SWEEPING_MS = 1000;

/** The processes of the pages that were watched earlier. */
const claimed = new Set();

/** A process that has ended has no bytes. */
function bytesOf(id, field) {
  try {
    return 1024 * (parseInt(readFileSync(`/proc/${id}/status`, "utf8").split(`${field}:`)[1]) || 0);
  } catch {
    return 0;
  }
}

/**
 * Calls `load`, and gives a function that gives the page's resident bytes: at their `peak`, `now` after a collection of
 * garbage, and its `own` among those, without Chromium's mapped files. Chromium does not say which process is a page's, so it is taken to be the largest new one once a model is loaded.
 */
export async function watchResident(page, load) {
  const session = await page.context().browser().newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  let ids = processInfo.filter(({ type, id }) => type === "renderer" && !claimed.has(id)).map(({ id }) => id);
  const peaks = new Map();
  // Chromium resets the kernel's record of the peak now and then.
  const notePeaks = () => ids.forEach((id) => peaks.set(id, Math.max(peaks.get(id) ?? 0, bytesOf(id, "VmHWM"))));
  const timer = setInterval(notePeaks, INTERVAL_MS).unref();
  page.once("close", () => clearInterval(timer));
  await load();
  const [id] = ids.toSorted((a, b) => bytesOf(b, "VmRSS") - bytesOf(a, "VmRSS"));
  ids = [id];
  claimed.add(id);
  return async () => {
    notePeaks();
    await page.requestGC();
    // Array buffers are freed on another thread.
    await setTimeout(SWEEPING_MS);
    return { now: bytesOf(id, "VmRSS"), own: bytesOf(id, "RssAnon"), peak: peaks.get(id) };
  };
}
