import { isWholeNumber } from "../../util/rules.js";
import { describeValue } from "../../util/values.js";
import { badInput } from "../shared/errors.js";
import { encoderFor } from "./encoding.js";
import { layoutOf, settle, shapeOf } from "./layout.js";
import { checkSize } from "./limits.js";
import { checkImageOptions, IMAGE_RULES } from "./options.js";
import { frameOf, paint } from "./paint.js";
import { readImage } from "./source.js";
import type { ImageInfo, ImageOptions, ImageSource, ImageTensor } from "./types.js";

function checkInfo(info: unknown): void {
  const { dtype, shape } = Object(info) as Record<string, unknown>;
  const isSize = (size: unknown) => isWholeNumber(size, -1, Infinity);
  if (typeof dtype === "string" && (shape === null || (Array.isArray(shape) && shape.every(isSize)))) return;
  throw badInput(`imageToTensor: the second argument must be one of a model's inputs, not ${describeValue(info)}`);
}

/**
 * Decodes, resizes, normalizes and quantizes an image for one of a model's inputs. Raw pixels, canvases and frames
 * are read before this returns.
 */
export async function imageToTensor(
  image: ImageSource,
  info: ImageInfo,
  options: ImageOptions = {},
): Promise<ImageTensor> {
  checkImageOptions("imageToTensor", options, IMAGE_RULES);
  checkInfo(info);
  const { fit, background } = options;
  const pattern = layoutOf(info, options.layout);
  const encode = encoderFor(info, pattern.channels, options);

  // Awaiting raw pixels would let the caller overwrite them first.
  const reading = readImage(image);
  const pixels = "then" in reading ? await reading : reading;

  const layout = settle(pattern, pixels);
  checkSize("The tensor", layout);
  const frame = frameOf(pixels, layout, fit);
  return {
    data: encode(paint(pixels, layout, frame, background), layout),
    shape: shapeOf(layout),
    dtype: info.dtype,
    transform: {
      scaleX: frame.width / pixels.width,
      scaleY: frame.height / pixels.height,
      offsetX: frame.left,
      offsetY: frame.top,
    },
  } as ImageTensor;
}
