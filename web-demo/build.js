// Copies the demo, the package's browser files and the example models into build/demo, which any static host can serve.
import { cpSync, existsSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { findMediapipeModels } from "../scripts/lib/mediapipe.js";

/** @param {string} path */
const inRepository = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** The source of each file that is copied, by its destination. */
const COPIES = {
  ".": "web-demo/page",
  "tensorlane/wasm": "dist/wasm",
  "tensorlane/LICENSE": "LICENSE",
  "tensorlane/NOTICE": "NOTICE",
  "assets/astronaut.jpg": "examples/cutout/astronaut.jpg",
  "assets/selfie_segmentation.tflite": "node_modules/@mediapipe/selfie_segmentation/selfie_segmentation.tflite",
  "assets/face_detection_full_range.tflite": "node_modules/@mediapipe/face_detection/face_detection_full_range.tflite",
};

/** These come from MediaPipe's wheel. */
const LANDMARK_MODELS = [
  "face_landmark_with_attention",
  "palm_detection_full",
  "hand_landmark_full",
  "pose_detection",
  "pose_landmark_full",
];

/**
 * Writes the folder afresh.
 * @returns {Promise<string>} its path
 */
export async function buildDemo() {
  const missing = Object.values(COPIES).find((original) => !existsSync(inRepository(original)));
  if (missing) throw new Error(`The demo needs ${missing}. Run "npm install" and "npm run build" first.`);
  const models = await findMediapipeModels();
  const folder = inRepository("build/demo");
  rmSync(folder, { recursive: true, force: true });
  for (const [copy, original] of Object.entries(COPIES)) {
    cpSync(inRepository(original), join(folder, copy), { recursive: true, dereference: true });
  }
  for (const name of readdirSync(inRepository("dist")).filter((each) => each.startsWith("browser."))) {
    cpSync(inRepository(`dist/${name}`), join(folder, "tensorlane", name));
  }
  for (const name of LANDMARK_MODELS) cpSync(models[name], join(folder, `assets/${name}.tflite`));
  // Whoever hosts the wasm must pass on the licences of what it links.
  const licenses = inRepository("dist/licenses");
  if (existsSync(licenses)) cpSync(licenses, join(folder, "tensorlane/licenses"), { recursive: true });
  return folder;
}

if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  try {
    console.log(`The demo is in ${await buildDemo()}`);
  } catch (error) {
    console.error(`error: ${error.message}`);
    process.exitCode = 1;
  }
}
