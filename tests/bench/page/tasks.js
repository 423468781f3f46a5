// Runs in a page: makes a video's frames, and gives them to one task of Tensorlane's or of MediaPipe's.
import { loadModel } from "tensorlane";
import { loadLandmarker } from "tensorlane/landmarks";
import { detect, imageToTensor, segment } from "tensorlane/vision";
import { paintFrame, TASKS } from "../../support/landmarks-page.js";
import { createTask, fetchBitmap } from "../../support/tasks-page.js";
import { timeCalls } from "./timing.js";

const FRAMES = 16;

/** Converts to I420 by BT.601, as a camera gives it. */
function cameraFrame({ data, width, height }) {
  const planes = new Uint8ClampedArray(1.5 * width * height);
  for (let at = 0; at < width * height; at++) {
    const [red, green, blue] = [data[4 * at], data[4 * at + 1], data[4 * at + 2]];
    planes[at] = 16 + 0.2568 * red + 0.5041 * green + 0.0979 * blue;
    const chroma = width * height + (Math.floor(at / width) >> 1) * (width / 2) + ((at % width) >> 1);
    planes[chroma] = 128 - 0.1482 * red - 0.291 * green + 0.4392 * blue;
    planes[chroma + (width * height) / 4] = 128 + 0.4392 * red - 0.3678 * green - 0.0714 * blue;
  }
  const colorSpace = { matrix: "smpte170m", primaries: "bt709", transfer: "bt709", fullRange: false };
  return new VideoFrame(planes, { format: "I420", codedWidth: width, codedHeight: height, timestamp: 0, colorSpace });
}

const SOURCES = {
  VideoFrame: cameraFrame,
  ImageData: (pixels) => pixels,
  ImageBitmap: (pixels) => createImageBitmap(pixels),
};

/** The video goes forwards and then back, so that it can repeat without a jump. */
async function videoOf(url, source, height) {
  const [photo, canvas, frames] = [await fetchBitmap(url), new OffscreenCanvas((height * 16) / 9, height), []];
  const context = canvas.getContext("2d", { willReadFrequently: true });
  for (let step = 0; step < FRAMES; step++) {
    paintFrame(canvas, photo, step / 2);
    frames.push(await SOURCES[source](context.getImageData(0, 0, canvas.width, canvas.height)));
  }
  return [...frames, ...frames.slice(1, -1).reverse()];
}

/** Each makes a function that takes a frame and its time, and gives the number of things that it has found. */
const OURS = {
  async detect(url, options) {
    const model = await loadModel(url, options);
    return async (frame) => (await detect(model, frame, { threshold: 0.5 })).length;
  },
  async segment(url, options) {
    const model = await loadModel(url, options);
    return async (frame) => (await segment(model, frame)).classes.length;
  },
  async landmarks(url, options, { tracks }) {
    const landmarker = await loadLandmarker(url, options);
    return async (frame, time) => (await (tracks ? landmarker.track(frame, time) : landmarker.detect(frame))).length;
  },
  async prepare(url, options) {
    const [info] = (await loadModel(url, options)).inputs;
    return async (frame) => (await imageToTensor(frame, info)).shape[0];
  },
  async run(url, options) {
    const model = await loadModel(url, options);
    let input;
    return async (frame) =>
      Object.keys(await model.run((input ??= await imageToTensor(frame, model.inputs[0])))).length;
  },
};

const THEIRS = {
  async detect(url, { peer }) {
    const task = await createTask(peer, url, {
      runningMode: "VIDEO",
      ...(peer === "ObjectDetector" && { scoreThreshold: 0.5 }),
    });
    return (frame, time) => task.detectForVideo(frame, time).detections.length;
  },
  async segment(url) {
    const task = await createTask("ImageSegmenter", url, {
      runningMode: "VIDEO",
      outputCategoryMask: true,
      outputConfidenceMasks: false,
    });
    return (frame, time) => {
      let length;
      task.segmentForVideo(frame, time, ({ categoryMask }) => ({ length } = categoryMask.getAsUint8Array()));
      return length;
    };
  },
  async landmarks(url, { kind, tracks }) {
    const [name, settings] = TASKS[kind](1);
    const task = await createTask(name, url, { ...settings, runningMode: tracks ? "VIDEO" : "IMAGE" });
    return (frame, time) => {
      const result = tracks ? task.detectForVideo(frame, time) : task.detect(frame);
      return (result.faceLandmarks ?? result.landmarks).length;
    };
  },
};

let answer, video;
let count = 0;

/** Without `options`, the task is MediaPipe's. */
export async function start(row, options) {
  answer = await (options ? OURS[row.task](row.model, options, row) : THEIRS[row.task](row.model, row));
}

export async function film(photo, source, height) {
  for (const frame of video ?? []) frame.close?.();
  video = await videoOf(photo, source, height);
}

async function next() {
  count++;
  if (!(await answer(video[count % video.length], 33 * count))) throw new Error(`Nothing was found in frame ${count}.`);
}

export const timeFrames = (duration) => timeCalls(next, duration);

export async function play(frames) {
  const began = performance.now();
  for (let frame = 0; frame < frames; frame++) await next();
  return (performance.now() - began) / frames;
}
