// The models that come with the demo. Their files do not say how their pixels are scaled, so that is said here.
import { detect, segment } from "tensorlane/vision";
import { boxesOf, cutOutOf } from "./answers.js";
import { LandmarkSubject } from "./subjects/landmarks.js";
import { ModelSubject } from "./subjects/model.js";

/** @typedef {{ name: string, summary: string, create(): import("./demo.js").Subject }} Example */

/**
 * @param {string} name
 * @param {string} summary
 * @param {string} file
 * @param {import("./subjects/tasks.js").Task} task
 * @returns {Example}
 */
const ofModel = (name, summary, file, task) => ({
  name,
  summary,
  create: () => new ModelSubject(name, `assets/${file}.tflite`, { task }),
});

/**
 * @param {string} name
 * @param {string} summary
 * @param {"face" | "hand" | "pose"} kind
 * @param {string} detector
 * @param {string} landmarks
 * @returns {Example}
 */
const ofLandmarks = (name, summary, kind, detector, landmarks) => ({
  name,
  summary,
  create: () =>
    new LandmarkSubject(name, { kind, detector: `assets/${detector}.tflite`, landmarks: `assets/${landmarks}.tflite` }),
});

export const EXAMPLES = [
  ofModel("Segmentation", "Cuts a person out of the scene", "selfie_segmentation", {
    title: "Cut-out",
    pixels: { range: [0, 1] },
    run: async (model, picture, options) => cutOutOf(await segment(model, picture, options), "Person"),
  }),
  ofModel("Face detection", "Finds faces, near and far", "face_detection_full_range", {
    title: "Faces",
    pixels: { range: [-1, 1] },
    run: async (model, picture, options) => boxesOf(await detect(model, picture, { ...options, labels: ["Face"] })),
  }),
  ofLandmarks(
    "Face landmarks",
    "A mesh of 478 points",
    "face",
    "face_detection_full_range",
    "face_landmark_with_attention",
  ),
  ofLandmarks("Hand landmarks", "21 joints, and which hand it is", "hand", "palm_detection_full", "hand_landmark_full"),
  ofLandmarks("Pose landmarks", "A skeleton of 33 points", "pose", "pose_detection", "pose_landmark_full"),
];
