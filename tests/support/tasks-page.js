// The half of tasks.js that runs in the page.
import * as tasks from "/tasks-vision/vision_bundle.mjs";

/** Makes one of MediaPipe's tasks, such as "FaceDetector", on its CPU path. The caller closes it. */
export async function createTask(name, modelUrl, options = {}) {
  const files = await tasks.FilesetResolver.forVisionTasks("/tasks-vision/wasm");
  return tasks[name].createFromOptions(files, {
    baseOptions: { modelAssetPath: modelUrl, delegate: "CPU" },
    ...options,
  });
}

export const fetchBlob = async (url) => (await fetch(url)).blob();

export const fetchBitmap = async (url) => createImageBitmap(await fetchBlob(url));
