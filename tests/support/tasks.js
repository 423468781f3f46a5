// Opens a page that has MediaPipe Tasks beside Tensorlane, and finds MediaPipe's models. tasks-page.js is its other half.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { npmPackages } from "../../scripts/lib/packages.js";
import { launchOfflineChromium } from "./browser.js";
import { startServer } from "./server.js";

export { findMediapipeModels, mediapipeWheel } from "../../scripts/lib/mediapipe.js";

/**
 * Starts a browser that cannot reach MediaPipe's maker, to whom the library would report. Its page can import
 * "tensorlane" and "/tests/support/tasks-page.js". `serve` takes a path or bytes, and gives a URL for the page.
 */
export async function openTasksPage(serverOptions = {}) {
  const modules = await npmPackages("tasks-vision", ["@mediapipe/tasks-vision@1.2.3"]);
  const routes = {};
  const folders = { "/tasks-vision/": join(modules, "@mediapipe/tasks-vision") };
  const browser = await launchOfflineChromium();
  const server = await startServer({ ...serverOptions, routes, folders });
  return {
    page: await browser.open(server.url),
    serve(file) {
      const url = `/served/${Object.keys(routes).length}`;
      routes[url] = typeof file === "string" ? readFileSync(file) : file;
      return url;
    },
    close: () => Promise.all([browser.close(), server.close()]),
  };
}
