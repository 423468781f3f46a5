// Has the browser draw an image, which works for every kind and colour space, but takes milliseconds for a frame.
import { badInput } from "../../shared/errors.js";
import { CROSS_ORIGIN, wrapped } from "../errors.js";
import { checkSize, type Size } from "../limits.js";
import type { RawImage } from "../types.js";

export function unreadable(name: string, cause: unknown): Error {
  const isForeign = (cause as Error).name === "SecurityError";
  return isForeign ? badInput(`${name} ${CROSS_ORIGIN}`) : wrapped("invalid-input", `${name} cannot be read`, cause);
}

export function drawn(image: CanvasImageSource, { width, height }: Size, name: string): RawImage {
  checkSize(name, { width, height });
  try {
    // Each image has its own canvas, because an image from another origin would taint a shared one for good. The canvas
    // is in sRGB, and drawing converts to that.
    const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    if (!context) throw new Error("the browser gives no canvas");
    context.drawImage(image, 0, 0, width, height);
    return { data: context.getImageData(0, 0, width, height).data, width, height };
  } catch (cause) {
    throw unreadable(name, cause);
  }
}

export async function drawnThroughBitmap(image: ImageBitmapSource, name: string): Promise<RawImage> {
  const bitmap = await createImageBitmap(image);
  try {
    return drawn(bitmap, bitmap, name);
  } finally {
    bitmap.close();
  }
}
