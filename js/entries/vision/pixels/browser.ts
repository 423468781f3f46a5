import { kindOf } from "../../../util/values.js";
import { badInput } from "../../shared/errors.js";
import { wrapped } from "../errors.js";
import { checkSize, type Size } from "../limits.js";
import type { RawImage } from "../types.js";
import type { PixelReader } from "./types.js";

const HAVE_CURRENT_DATA = 2;

/** Gives nothing for what cannot be drawn. */
function sizeOf(image: unknown): Size | undefined {
  switch (kindOf(image)) {
    case "HTMLImageElement": {
      const { complete, naturalWidth: width, naturalHeight: height } = image as HTMLImageElement;
      if (!complete || width === 0) throw badInput("The image has not loaded, or is broken. Await its decode() first");
      return { width, height };
    }
    case "HTMLVideoElement": {
      const { readyState, videoWidth: width, videoHeight: height } = image as HTMLVideoElement;
      if (readyState < HAVE_CURRENT_DATA) throw badInput('The video has no frame yet. Wait for its "loadeddata" event');
      return { width, height };
    }
    case "VideoFrame": {
      const { codedWidth, displayWidth: width, displayHeight: height } = image as VideoFrame;
      if (codedWidth === 0) throw badInput("The VideoFrame is closed");
      return { width, height };
    }
    case "ImageBitmap":
      if ((image as ImageBitmap).width === 0) throw badInput("The ImageBitmap is closed");
      return image as ImageBitmap;
    case "HTMLCanvasElement":
    case "OffscreenCanvas":
      return image as Size;
  }
  return undefined;
}

function pixelsOf(image: CanvasImageSource, { width, height }: Size, name: string): RawImage {
  checkSize(name, { width, height });
  try {
    // Each image has its own canvas, because an image from another origin would taint a shared one for good. The canvas
    // is in sRGB, and drawing converts to that.
    const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    if (!context) throw new Error("the browser gives no canvas");
    context.drawImage(image, 0, 0, width, height);
    return context.getImageData(0, 0, width, height);
  } catch (cause) {
    if ((cause as Error).name !== "SecurityError") throw wrapped("invalid-input", `${name} cannot be read`, cause);
    throw badInput(`${name} comes from another origin. Serve it with CORS, and set crossOrigin before it loads`);
  }
}

function consume(bitmap: ImageBitmap, name: string): RawImage {
  try {
    return pixelsOf(bitmap, bitmap, name);
  } finally {
    bitmap.close();
  }
}

/** Chromium darkens a canvas's translucent frame if it is drawn directly, and distorts a rotated frame in a bitmap. */
async function pixelsOfFrame(frame: VideoFrame & { rotation?: number }, size: Size, name: string): Promise<RawImage> {
  if (frame.rotation) return pixelsOf(frame, size, name);
  checkSize(name, size);
  try {
    return consume(await createImageBitmap(frame), name);
  } catch (cause) {
    throw wrapped("invalid-input", `${name} cannot be read`, cause);
  }
}

export const pixels: PixelReader = {
  async decode({ bytes, name }) {
    // A Blob cannot be made of shared memory.
    return consume(await createImageBitmap(new Blob([bytes.slice()])), name);
  },

  draw(image) {
    const size = sizeOf(image);
    if (size && kindOf(image) === "VideoFrame") return pixelsOfFrame(image as VideoFrame, size, "The VideoFrame");
    return size && pixelsOf(image as CanvasImageSource, size, "The image");
  },

  otherSources: "an img, a canvas, a video, a VideoFrame or an ImageBitmap",
};
