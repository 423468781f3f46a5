// Runs a detector or a segmenter in a page, both with Tensorlane and with MediaPipe Tasks.
import { loadModel } from "tensorlane";
import { detect, segment } from "tensorlane/vision";
import { createTask, fetchBitmap, fetchBlob } from "./tasks-page.js";

async function forEachPhoto(name, url, peerOptions, photos, compare) {
  const [peer, model] = [
    await createTask(name, url, peerOptions),
    await loadModel(url, { backend: "wasm", threads: 1 }),
  ];
  const results = [];
  for (const photo of photos)
    results.push(await compare(peer, model, await fetchBitmap(photo), await fetchBlob(photo)));
  peer.close();
  await model.dispose();
  return results;
}

export function detectWithBoth({ task, model: url, photos }) {
  const options = task === "FaceDetector" ? {} : { scoreThreshold: 0.5 };
  return forEachPhoto(task, url, options, photos, async (peer, model, bitmap, blob) => ({
    ours: await detect(model, blob),
    theirs: peer.detect(bitmap).detections.map(({ boundingBox, categories: [best], keypoints }) => ({
      label: best.categoryName || undefined,
      score: best.score,
      box: { x: boundingBox.originX, y: boundingBox.originY, width: boundingBox.width, height: boundingBox.height },
      keypoints: keypoints.map(({ x, y }) => ({ x: x * bitmap.width, y: y * bitmap.height })),
    })),
  }));
}

export async function detectInWorker({ model: url, photos, options }) {
  const model = await loadModel(url, { backend: "wasm", threads: 1, worker: true });
  const results = [];
  for (const photo of photos) results.push(await detect(model, await fetchBlob(photo), options));
  await model.dispose();
  return results;
}

/** Compares our class `index` with MediaPipe's `theirIndex`. */
export function segmentWithBoth({ model: url, photos, index, theirIndex }) {
  return forEachPhoto(
    "ImageSegmenter",
    url,
    { outputCategoryMask: true },
    photos,
    async (peer, model, bitmap, blob) => {
      const result = peer.segment(bitmap);
      const [classes, scores] = [
        result.categoryMask.getAsUint8Array(),
        result.confidenceMasks[theirIndex].getAsFloat32Array(),
      ];
      const ours = await segment(model, blob);
      const count = (test) =>
        classes.filter((theirs, at) => test(ours.classes[at] === index, theirs === theirIndex)).length;
      const difference =
        ours.scores(index).reduce((sum, score, at) => sum + Math.abs(score - scores[at]), 0) / scores.length;
      const overlap = count((a, b) => a && b) / count((a, b) => a || b);
      result.close();
      return { overlap, difference, area: count((a) => a) };
    },
  );
}
