// Finds MediaPipe's models of faces, hands and poses, for the demo and the tests. They come in its pinned wheel.
import { basename, join } from "node:path";
import { pythonPackages } from "./packages.js";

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

/** The wheel is built for a few platforms and for Python up to 3.12. Its code is never run, so any machine can take this one. */
const ONE_BUILD = ["--platform=manylinux_2_28_x86_64", "--python-version=3.11", "--only-binary=:all:"];

/** Installs the last wheel of MediaPipe that has models, and gives Python's search path for it. */
export async function mediapipeWheel() {
  const { env } = await pythonPackages("mediapipe", [...ONE_BUILD, "--no-deps", "--no-compile", "mediapipe==0.10.21"]);
  return String(env.PYTHONPATH);
}

/** Gives the path of each of the wheel's models, by a name such as "pose_detection". */
export async function findMediapipeModels() {
  const folder = join(await mediapipeWheel(), "mediapipe/modules");
  return Object.fromEntries(MODELS.map((model) => [basename(model), join(folder, `${model}.tflite`)]));
}
