// Starts the two headless browsers that tests use.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { unpackWebnnChromium } from "./webnn-chromium.js";

/**
 * @typedef {object} Browser
 * @property {string} version
 * @property {(url: string) => Promise<import("playwright-core").Page>} open
 *   Opens a page that shares no cache, storage or process with any other. `page.close()` frees it.
 * @property {() => Promise<void>} close Also closes its pages.
 */

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

function findOnPath() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
  if (found) return found;
  throw new Error(`None of ${NAMES.join(", ")} is on PATH. Install Chromium, or set TENSORLANE_CHROMIUM to its path.`);
}

/**
 * Each window would load the popups of its address bar, which takes longer than most tests. Chromium heeds only the last list
 * of disabled features, so the others are those that Playwright disables.
 */
const DISABLED_FEATURES = `WebUIOmniboxPopup WebUIOmniboxAimPopup
  AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose
  HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay MediaRouter NetworkTimeServiceQuerying OptimizationHints
  PaintHolding PreconnectToSearch SuppressFullscreenFromUnfocusedView ThirdPartyStoragePartitioning`.split(/\s+/);

async function launch(executablePath, flags = []) {
  // Playwright's own flags already turn off background networking, updates and sync.
  const args = [
    "--enable-features=WebMachineLearningNeuralNetwork",
    `--disable-features=${DISABLED_FEATURES.join()}`,
    "--disable-quic",
    ...flags,
  ];
  const browser = await chromium.launch({ executablePath, args });
  return {
    version: browser.version(),
    async open(url) {
      const page = await browser.newPage();
      await page.goto(url);
      return page;
    },
    close: () => browser.close(),
  };
}

/**
 * Starts the Chromium on PATH, or the one that TENSORLANE_CHROMIUM names. Debian's has `navigator.ml`, but refuses
 * every context.
 * @returns {Promise<Browser>}
 */
export const launchChromium = async (flags = []) => launch(process.env.TENSORLANE_CHROMIUM || findOnPath(), flags);

/** Starts the same Chromium with WebGPU, on the machine's GPU or else on SwiftShader. */
export const launchWebgpuChromium = () => launchChromium(["--enable-unsafe-webgpu"]);

/**
 * Starts the same Chromium so that it reaches nothing but 127.0.0.1, for a library that reports to its maker.
 * @returns {Promise<Browser>}
 */
export const launchOfflineChromium = async () =>
  launch(process.env.TENSORLANE_CHROMIUM || findOnPath(), [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
  ]);

/**
 * Starts a Chromium whose WebNN works: that of @sparticuz/chromium, or the one that TENSORLANE_WEBNN_CHROMIUM names.
 * @returns {Promise<Browser>}
 */
export const launchWebnnChromium = async () =>
  launch(process.env.TENSORLANE_WEBNN_CHROMIUM || (await unpackWebnnChromium()));
