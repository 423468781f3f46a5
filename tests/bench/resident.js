// Reads the memory of the process that holds a page and its workers. It needs Linux.
import { readFileSync } from "node:fs";

const INTERVAL_MS = 100;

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
 * Calls `load`, and gives a function that gives the page's resident bytes: `now`, and at their `peak`. Chromium does not
 * say which process is a page's, so it is taken to be the largest new one once a model is loaded.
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
  return () => (notePeaks(), { now: bytesOf(id, "VmRSS"), peak: peaks.get(id) });
}
