// Runs in a page: makes video frames of each kind, and compares their tensors with what the browser draws.
import { loadModel } from "tensorlane";
import { classify, decodeImage, imageToTensor } from "tensorlane/vision";

const largestDifference = (found, expected) =>
  found.length === expected.length
    ? found.reduce((most, level, at) => Math.max(most, Math.abs(level - expected[at])), 0)
    : Infinity;

/** Luma is noise, which shows any shift. Chroma is a gentle slope, since browsers interpolate it in their own ways. */
export function frameOf({ format = "I420", width = 37, height = 23, ...init } = {}) {
  const noise = (at) => 80 + ((Math.imul(at + 1, 2654435761) >>> 8) % 100);
  const plane = (columns, rows, level) =>
    Array.from({ length: columns * rows }, (_item, at) => level(at % columns, Math.floor(at / columns), at));
  const step = format === "I444" ? 1 : 2;
  const [columns, rows] = [Math.ceil(width / step), Math.ceil(height / step)];
  const luma = plane(width, height, (_x, _y, at) => noise(at));
  const blue = plane(columns, rows, (x) => 108 + x);
  const red = plane(columns, rows, (_x, y) => 150 - y);
  let levels = [...luma, ...(format === "NV12" ? blue.flatMap((level, at) => [level, red[at]]) : [...blue, ...red])];
  if (/^(RGB|BGR)/.test(format))
    levels = luma.flatMap((level, at) => [level, noise(at + 7), 20, format.endsWith("X") ? 9 : 255]);
  return new VideoFrame(Uint8Array.from(levels), {
    format,
    codedWidth: width,
    codedHeight: height,
    timestamp: 0,
    ...init,
  });
}

function drawn(frame) {
  const { displayWidth: width, displayHeight: height } = frame;
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.drawImage(frame, 0, 0, width, height);
  return context.getImageData(0, 0, width, height);
}

/** Counts the calls of a method while `work` goes on. */
async function counting(prototype, name, work) {
  const original = prototype[name];
  let calls = 0;
  prototype[name] = function (...args) {
    calls++;
    return original.apply(this, args);
  };
  try {
    return { result: await work(), calls };
  } finally {
    prototype[name] = original;
  }
}

const TENSORS = [
  [[-1, -1, 3], {}],
  [[7, 9, 3], {}],
  [[3, 12, 12], { fit: "letterbox" }],
  [[6, 6, 3], { region: { x: 3, y: 5, width: 11, height: 9 } }],
  [[16, 16, 3], { region: { x: 3, y: 4, width: 12, height: 12, angle: 0.5 } }],
];

/** Gives the largest difference over some tensors, and whether a canvas was needed for them. */
export async function compareWithCanvas(description) {
  const frame = frameOf(description);
  const tensorsOf = (image) =>
    Promise.all(TENSORS.map(([shape, options]) => imageToTensor(image, { dtype: "uint8", shape }, options)));
  // Chromium draws the unused byte of RGBX as an alpha.
  const twin = frameOf({ ...description, format: frame.format.replace("X", "A") });
  const expected = await tensorsOf(drawn(twin));
  twin.close();
  const { result, calls } = await counting(OffscreenCanvas.prototype, "getContext", () => tensorsOf(frame));
  frame.close();
  const differences = result.map(({ data }, index) => largestDifference(data, expected[index].data));
  return { difference: Math.max(...differences), usesCanvas: calls > 0 };
}

/** Gives the pixel that a flat frame of these values shows. */
export async function colourOf([y, u, v], colorSpace) {
  const init = { format: "I420", codedWidth: 2, codedHeight: 2, timestamp: 0, colorSpace };
  const frame = new VideoFrame(Uint8Array.of(y, y, y, y, u, v), init);
  const { data } = await decodeImage(frame);
  frame.close();
  return [...data.subarray(0, 3)];
}

/** Classifies each kind of source. Also gives the pixels that this thread has read, and the frames that it has left open. */
export async function classifyAll(path, worker) {
  const model = await loadModel(path, { worker, threads: 1 });
  const frame = frameOf();
  const canvas = Object.assign(document.createElement("canvas"), { width: 37, height: 23 });
  canvas.getContext("2d").drawImage(frame, 0, 0);
  const sources = [
    frame,
    canvas,
    await createImageBitmap(canvas),
    drawn(frame),
    await new Promise((resolve) => canvas.toBlob(resolve)),
  ];
  const clones = [];
  frame.clone = () => clones[clones.push(VideoFrame.prototype.clone.call(frame)) - 1];
  const options = { layout: "nhwc", range: [0, 255] };
  const { result, calls } = await counting(VideoFrame.prototype, "copyTo", () =>
    Promise.all(sources.map((source) => classify(model, source, options))),
  );
  const controller = new AbortController();
  const aborted = classify(model, frame, { ...options, signal: controller.signal }).catch(String);
  controller.abort("not wanted");
  const abortion = await aborted;
  await model.dispose();
  const afterwards = await classify(model, frame, options).catch(({ code }) => code);
  frame.close();
  const open = clones.filter(({ codedWidth }) => codedWidth > 0).length;
  return { classes: result, reads: calls, failures: [abortion, afterwards], open };
}

export async function classifyTainted(path, url, worker) {
  const model = await loadModel(path, { worker, threads: 1 });
  const image = Object.assign(new Image(), { src: url });
  await image.decode();
  const canvas = document.createElement("canvas");
  canvas.getContext("2d").drawImage(image, 0, 0);
  const failure = await classify(model, canvas, { layout: "nhwc", range: [0, 1] }).catch(({ code, message }) => ({
    code,
    message,
  }));
  await model.dispose();
  return failure;
}

let playing;

/** Each frame has memory of its own, which only closing it and all of its clones frees at once. */
export async function play(path, worker, count) {
  const model = await (playing ??= loadModel(path, { worker, threads: 1 }));
  const planes = new Uint8Array(1.5 * 128 * 90);
  for (let timestamp = 0; timestamp < count; timestamp++) {
    const frame = new VideoFrame(planes, { format: "I420", codedWidth: 128, codedHeight: 90, timestamp });
    await classify(model, frame, { layout: "nhwc", range: [0, 1] });
    frame.close();
  }
}
