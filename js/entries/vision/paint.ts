// Puts an image into a tensor's layout, as pixel values from 0 to 255.
import { type Layout, stridesOf } from "./layout.js";
import type { Size } from "./limits.js";
import { resizedRows } from "./resize.js";
import type { ImageOptions, RawImage } from "./types.js";

/** The part of the tensor that the image covers, in whole pixels. */
export interface Frame extends Size {
  readonly left: number;
  readonly top: number;
}

type Colour = readonly [red: number, green: number, blue: number];

export function frameOf(image: Size, tensor: Size, fit: ImageOptions["fit"]): Frame {
  if (fit !== "letterbox") return { left: 0, top: 0, width: tensor.width, height: tensor.height };
  const scale = Math.min(tensor.width / image.width, tensor.height / image.height);
  const width = Math.max(Math.round(image.width * scale), 1);
  const height = Math.max(Math.round(image.height * scale), 1);
  return { left: (tensor.width - width) >> 1, top: (tensor.height - height) >> 1, width, height };
}

function colourOf(background: number | Colour): Colour {
  return typeof background === "number" ? [background, background, background] : background;
}

/**
 * Writes a row of `resizedRows` from the pixel `first` on. Four channels keep the alpha, and fewer are blended with the
 * background.
 */
function writeRow(values: Float32Array, layout: Layout, first: number, row: Float64Array, behind: Colour): void {
  const { pixel, channel } = stridesOf(layout);
  const { channels } = layout;
  for (let from = 0, to = first * pixel; from < row.length; from += 4, to += pixel) {
    const alpha = row[from + 3] as number;
    const keepsAlpha = channels === 4 && alpha > 0;
    const gain = keepsAlpha ? 1 / alpha : 1;
    const rest = keepsAlpha ? 0 : 1 - alpha;
    const red = gain * (row[from] as number) + rest * behind[0];
    const green = gain * (row[from + 1] as number) + rest * behind[1];
    const blue = gain * (row[from + 2] as number) + rest * behind[2];
    if (channels === 1) {
      // The luma of ITU-R BT.601.
      values[to] = 0.299 * red + 0.587 * green + 0.114 * blue;
      continue;
    }
    values[to] = red;
    values[to + channel] = green;
    values[to + 2 * channel] = blue;
    if (channels === 4) values[to + 3 * channel] = 255 * alpha;
  }
}

export function paint(
  image: RawImage,
  layout: Layout,
  frame: Frame,
  background: ImageOptions["background"],
): Float32Array {
  const { width, height, channels } = layout;
  const values = new Float32Array(width * height * channels);
  if (background !== undefined && (frame.width < width || frame.height < height)) {
    const transparent = new Float64Array(4 * width);
    for (let y = 0; y < height; y++) writeRow(values, layout, y * width, transparent, colourOf(background));
  }
  const behind = colourOf(background ?? 255);
  let y = frame.top;
  for (const row of resizedRows(image, frame)) writeRow(values, layout, y++ * width + frame.left, row, behind);
  return values;
}
