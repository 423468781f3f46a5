import { kindOf } from "../../../util/values.js";
import { badInput } from "../../shared/errors.js";
import { UNNAMED } from "../errors.js";
import { checkSize, type Size } from "../limits.js";
import { type Picture, pictureOf } from "../sampling/picture.js";
import { drawn, drawnThroughBitmap, unreadable } from "./canvas.js";
import { hasPlanes, readPlanes, type TurnedFrame } from "./planes.js";
import type { Capture, Capturer, Opener } from "./types.js";

const HAVE_CURRENT_DATA = 2;

const noFrame = () => badInput('The video has no frame yet. Await its play(), or its "seeked" event after a seek');

function keepVideo(video: HTMLVideoElement): Capture {
  if (video.readyState < HAVE_CURRENT_DATA) throw noFrame();
  const size = { width: video.videoWidth, height: video.videoHeight };
  if (!hasPlanes()) return keepPixels(video, size);
  checkSize(UNNAMED, size);
  try {
    return { drawable: new VideoFrame(video) };
  } catch (cause) {
    // Chromium may have no frame even after "loadeddata", and would then draw a blank one.
    throw (cause as Error).name === "InvalidStateError" ? noFrame() : unreadable(UNNAMED, cause);
  }
}

async function keepBitmap(image: ImageBitmapSource, size: Size): Promise<Capture> {
  checkSize(UNNAMED, size);
  try {
    return { drawable: await createImageBitmap(image) };
  } catch (cause) {
    throw unreadable(UNNAMED, cause);
  }
}

function keepPixels(image: CanvasImageSource, size: Size): Capture {
  const raw = drawn(image, size, UNNAMED);
  return { raw, copy: raw.data.buffer as ArrayBuffer };
}

export const capturer: Capturer = {
  snapshot(image) {
    switch (kindOf(image)) {
      case "HTMLImageElement": {
        const { complete, naturalWidth: width, naturalHeight: height } = image as HTMLImageElement;
        if (!complete || width === 0)
          throw badInput("The image has not loaded, or is broken. Await its decode() first");
        // A bitmap would not have this size for a `srcset`, and cannot be made of every SVG.
        return keepPixels(image as HTMLImageElement, { width, height });
      }
      case "HTMLVideoElement":
        return keepVideo(image as HTMLVideoElement);
      case "VideoFrame": {
        const frame = image as VideoFrame;
        if (frame.codedWidth === 0) throw badInput("The VideoFrame is closed");
        checkSize(UNNAMED, { width: frame.displayWidth, height: frame.displayHeight });
        return { drawable: frame.clone() };
      }
      case "ImageBitmap":
        if ((image as ImageBitmap).width === 0) throw badInput("The ImageBitmap is closed");
        return keepBitmap(image as ImageBitmap, image as Size);
      case "HTMLCanvasElement":
      case "OffscreenCanvas":
        return keepBitmap(image as OffscreenCanvas, image as Size);
    }
    return undefined;
  },

  otherSources: "an img, a canvas, a video, a VideoFrame or an ImageBitmap",

  script: ["browser.images.js", () => new URL("./browser.images.js", import.meta.url)],
};

type Borrow = (length: number) => Uint8Array;

async function readFrame(frame: TurnedFrame, borrow: Borrow): Promise<Picture> {
  const picture = hasPlanes() ? await readPlanes(frame, borrow) : undefined;
  if (picture) return picture;
  // Chromium darkens a canvas's translucent frame if it is drawn directly, and distorts a rotated frame in a bitmap.
  const size = { width: frame.displayWidth, height: frame.displayHeight };
  return pictureOf(frame.rotation ? drawn(frame, size, UNNAMED) : await drawnThroughBitmap(frame, UNNAMED));
}

async function readBitmap(bitmap: ImageBitmap, borrow: Borrow): Promise<Picture> {
  const frame = hasPlanes() ? new VideoFrame(bitmap, { timestamp: 0 }) : undefined;
  try {
    return (frame && (await readPlanes(frame, borrow))) ?? pictureOf(drawn(bitmap, bitmap, UNNAMED));
  } finally {
    frame?.close();
  }
}

export const opener: Opener = {
  decode: async ({ bytes, name }) => pictureOf(await drawnThroughBitmap(new Blob([bytes]), name)),

  read: (drawable, borrow) =>
    ("codedWidth" in drawable ? readFrame(drawable, borrow) : readBitmap(drawable, borrow)).catch((cause: unknown) => {
      throw unreadable(UNNAMED, cause);
    }),
};
