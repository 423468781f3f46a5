// Runs in a page of tasks.js: gives Tensorlane's landmarks beside MediaPipe's, in one form.
import { loadLandmarker } from "tensorlane/landmarks";
import * as tasks from "/tasks-vision/vision_bundle.mjs";
import { createTask, fetchBitmap, fetchBlob } from "./tasks-page.js";

export const TASKS = {
  face: (max) => ["FaceLandmarker", { numFaces: max, outputFaceBlendshapes: true }],
  hand: (max) => ["HandLandmarker", { numHands: max }],
  pose: (max) => ["PoseLandmarker", { numPoses: max }],
};

export function subjectsOf(result, { width, height }) {
  return (result.faceLandmarks ?? result.landmarks).map((points, index) => ({
    landmarks: points.map(({ x, y, z, visibility }) => ({ x: x * width, y: y * height, z: z * width, visibility })),
    worldLandmarks: result.worldLandmarks?.[index],
    handedness: result.handedness?.[index][0].categoryName.toLowerCase(),
    blendshapes:
      result.faceBlendshapes &&
      Object.fromEntries(
        result.faceBlendshapes[index].categories.map(({ categoryName, score }) => [categoryName, score]),
      ),
  }));
}

async function withBoth(kind, bundle, max, runningMode, options, use) {
  const [name, settings] = TASKS[kind](max);
  const peer = await createTask(name, bundle, { ...settings, runningMode });
  const landmarker = await loadLandmarker(bundle, { max, ...options });
  try {
    return await use(landmarker, peer);
  } finally {
    peer.close();
    await landmarker.dispose();
  }
}

export const inPhotos = (kind, bundle, max, photos) =>
  withBoth(kind, bundle, max, "IMAGE", {}, async (landmarker, peer) => {
    const results = [];
    for (const url of photos) {
      const bitmap = await fetchBitmap(url);
      results.push({
        ours: await landmarker.detect(await fetchBlob(url)),
        theirs: subjectsOf(peer.detect(bitmap), bitmap),
      });
    }
    return results;
  });

/** Paints a photo that drifts, turns and grows, as if it were filmed. */
export function paintFrame(canvas, photo, step) {
  const context = canvas.getContext("2d");
  const scale = (canvas.height / photo.height) * (0.95 + 0.05 * Math.sin(step / 9));
  context.reset();
  context.fillStyle = "gray";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.translate(canvas.width * (0.5 + 0.05 * Math.sin(step / 5)), canvas.height / 2);
  context.rotate(0.3 * Math.sin(step / 7));
  context.scale(scale, scale);
  context.drawImage(photo, -photo.width / 2, -photo.height / 2);
  return canvas;
}

export const inVideo = (kind, bundle, url, frames) =>
  withBoth(kind, bundle, 1, "VIDEO", { worker: true }, async (landmarker, peer) => {
    const [photo, canvas, results] = [await fetchBitmap(url), new OffscreenCanvas(960, 720), []];
    for (let step = 0; step < frames; step++) {
      const [frame, time] = [paintFrame(canvas, photo, step), 1000 + 33 * step];
      results.push({
        ours: await landmarker.track(frame, time),
        theirs: subjectsOf(peer.detectForVideo(frame, time), canvas),
      });
    }
    return results;
  });

export function connections() {
  const { FaceLandmarker: face, HandLandmarker: hand, PoseLandmarker: pose } = tasks;
  const pairsOf = (...lists) => lists.flat().map(({ start, end }) => [start, end]);
  return {
    face: pairsOf(face.FACE_LANDMARKS_CONTOURS, face.FACE_LANDMARKS_LEFT_IRIS, face.FACE_LANDMARKS_RIGHT_IRIS),
    hand: pairsOf(hand.HAND_CONNECTIONS),
    pose: pairsOf(pose.POSE_CONNECTIONS),
  };
}
