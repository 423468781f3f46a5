// Copies the demo, the package's browser files and the example models into build/demo, which any static host can serve.
import { cpSync, existsSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** @param {string} path */
const inRepository = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

const BROWSER_FILES = [
  "browser.js",
  "browser.vision.js",
  "browser.bert.js",
  "browser.worker.js",
  "browser.thread.js",
  "wasm",
];

/** The source of each file that is copied, by its destination. */
const COPIES = {
  ".": "web-demo/page",
  ...Object.fromEntries(BROWSER_FILES.map((name) => [`tensorlane/${name}`, `dist/${name}`])),
  "tensorlane/LICENSE": "LICENSE",
  "tensorlane/NOTICE": "NOTICE",
  "assets/astronaut.jpg": "examples/cutout/astronaut.jpg",
  "assets/segmenter.tflite": "node_modules/@mediapipe/selfie_segmentation/selfie_segmentation.tflite",
  "assets/faces.tflite": "node_modules/@mediapipe/face_detection/face_detection_short_range.tflite",
};

/**
 * Writes the folder afresh.
 * @returns {string} its path
 */
export function buildDemo() {
  const missing = Object.values(COPIES).find((original) => !existsSync(inRepository(original)));
  if (missing) throw new Error(`The demo needs ${missing}. Run "npm install" and "npm run build" first.`);
  const folder = inRepository("build/demo");
  rmSync(folder, { recursive: true, force: true });
  for (const [copy, original] of Object.entries(COPIES)) {
    cpSync(inRepository(original), join(folder, copy), { recursive: true, dereference: true });
  }
  // Whoever hosts the wasm must pass on the licences of what it links.
  const licenses = inRepository("dist/licenses");
  if (existsSync(licenses)) cpSync(licenses, join(folder, "tensorlane/licenses"), { recursive: true });
  return folder;
}

if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  try {
    console.log(`The demo is in ${buildDemo()}`);
  } catch (error) {
    console.error(`error: ${error.message}`);
    process.exitCode = 1;
  }
}
