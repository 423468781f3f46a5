// Opens a page that has MediaPipe Tasks beside Tensorlane, and finds MediaPipe's models. tasks-page.js is its other half.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { npmPackages, pythonPackages } from "../../scripts/lib/packages.js";
import { launchOfflineChromium } from "./browser.js";
import { startServer } from "./server.js";

const MODELS = [
  "face_detection/face_detection_full_range_sparse",
  "face_detection/face_detection_short_range",
  "face_landmark/face_landmark",
  "face_landmark/face_landmark_with_attention",
  "hand_landmark/hand_landmark_full",
  "hand_landmark/hand_landmark_lite",
  "palm_detection/palm_detection_full",
  "palm_detection/palm_detection_lite",
  "pose_detection/pose_detection",
  "pose_landmark/pose_landmark_full",
  "selfie_segmentation/selfie_segmentation",
  "selfie_segmentation/selfie_segmentation_landscape",
];

/** Installs the last wheel of MediaPipe that has models, and gives Python's search path for it. */
export async function mediapipeWheel() {
  return (await pythonPackages("mediapipe", ["--no-deps", "--no-compile", "mediapipe==0.10.21"])).env.PYTHONPATH;
}

/** Gives the path of each of the wheel's models, by a name such as "pose_detection". */
export async function findMediapipeModels() {
  const folder = join(await mediapipeWheel(), "mediapipe/modules");
  return Object.fromEntries(MODELS.map((model) => [basename(model), join(folder, `${model}.tflite`)]));
}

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
