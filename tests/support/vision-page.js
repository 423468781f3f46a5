// Runs in a page: makes each kind of image source from a file.
import { imageToTensor } from "tensorlane/vision";

const ANY_SIZE = { dtype: "uint8", shape: [-1, -1, 3] };

async function img(url, owner = document) {
  const element = Object.assign(owner.createElement("img"), { src: url });
  await element.decode();
  return element;
}

async function drawn(blob, canvas = document.createElement("canvas"), colorSpace = "srgb") {
  const bitmap = await createImageBitmap(blob);
  Object.assign(canvas, { width: bitmap.width, height: bitmap.height })
    .getContext("2d", { colorSpace })
    .drawImage(bitmap, 0, 0);
  return canvas;
}

const drawnWide = (blob) => drawn(blob, undefined, "display-p3");

const imageDataOf = (canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);

async function video(blob) {
  const canvas = await drawn(blob);
  const element = Object.assign(document.createElement("video"), { muted: true, srcObject: canvas.captureStream() });
  // A stream has a frame only when its canvas is painted.
  const painter = setInterval(() => canvas.getContext("2d").drawImage(canvas, 0, 0), 20);
  await element.play();
  clearInterval(painter);
  return element;
}

const frame = async (blob) => new VideoFrame(await drawn(blob), { timestamp: 0 });

function closed(resource) {
  resource.close();
  return resource;
}

const SOURCES = {
  "a Blob": (blob) => blob,
  bytes: async (blob) => new Uint8Array(await blob.arrayBuffer()),
  "a File": (blob) => new File([blob], "photo.jpg"),
  "an img": (blob) => img(URL.createObjectURL(blob)),
  "an img that is shown smaller": async (blob) =>
    document.body.appendChild(Object.assign(await img(URL.createObjectURL(blob)), { width: 5, height: 5 })),
  "an img of another frame": (blob) =>
    img(URL.createObjectURL(blob), document.body.appendChild(document.createElement("iframe")).contentDocument),
  "an img from the URL in the file": async (blob) => img(await blob.text()),
  "a canvas": drawn,
  "an OffscreenCanvas": (blob) => drawn(blob, new OffscreenCanvas(1, 1)),
  "an ImageBitmap": (blob) => createImageBitmap(blob),
  "an ImageData": async (blob) => imageDataOf(await drawn(blob)),
  "a canvas in Display P3": drawnWide,
  "an ImageData in Display P3": async (blob) => imageDataOf(await drawnWide(blob)),
  "a video": video,
  "a VideoFrame": frame,
  "a VideoFrame of a bitmap": async (blob) => new VideoFrame(await createImageBitmap(blob), { timestamp: 0 }),
  async "the top row of a VideoFrame"(blob) {
    const whole = await frame(blob);
    return new VideoFrame(whole, { visibleRect: { x: 0, y: 0, width: whole.displayWidth, height: 1 } });
  },
  "a VideoFrame that is stored sideways": async (blob) => {
    const canvas = await drawn(blob);
    const sideways = new OffscreenCanvas(canvas.height, canvas.width);
    const context = sideways.getContext("2d");
    context.setTransform(0, -1, 1, 0, 0, canvas.width);
    context.drawImage(canvas, 0, 0);
    const { data, width: codedWidth, height: codedHeight } = context.getImageData(0, 0, canvas.height, canvas.width);
    return new VideoFrame(data, { format: "RGBA", codedWidth, codedHeight, timestamp: 0, rotation: 90 });
  },
  "an img that is loading": (blob) => Object.assign(new Image(), { src: URL.createObjectURL(blob) }),
  "a video without a frame": () => document.createElement("video"),
  async "a video that has loaded, but does not play"(blob) {
    const canvas = await drawn(blob);
    const element = Object.assign(document.createElement("video"), { srcObject: canvas.captureStream() });
    const painter = setInterval(() => canvas.getContext("2d").drawImage(canvas, 0, 0), 20);
    await new Promise((resolve) => (element.onloadeddata = resolve));
    clearInterval(painter);
    return element;
  },
  "a closed ImageBitmap": async (blob) => closed(await createImageBitmap(blob)),
  "a closed VideoFrame": async (blob) => closed(await frame(blob)),
  "an empty canvas": async (blob) => Object.assign(await drawn(blob), { width: 0 }),
  "a div": () => document.createElement("div"),
  "a URL": (blob) => URL.createObjectURL(blob),
};

/** Gives `{ data, shape }` or `{ code, message }`. A bitmap or a frame is closed as soon as the call returns. */
export async function convert(kind, file, info = ANY_SIZE, options = {}) {
  const source = await SOURCES[kind](new Blob([Uint8Array.from(file)]));
  const converting = imageToTensor(source, info, options);
  source.close?.();
  return converting.then(
    ({ data, shape }) => ({ data: [...data], shape }),
    ({ code, message }) => ({ code, message }),
  );
}

export async function convertInWorker(script, file) {
  const worker = new Worker(script, { type: "module" });
  const { data: answer } = await new Promise((resolve, reject) => {
    Object.assign(worker, { onmessage: resolve, onerror: reject });
    worker.postMessage([Uint8Array.from(file), ANY_SIZE]);
  });
  worker.terminate();
  return answer.data ? [...answer.data] : answer;
}
