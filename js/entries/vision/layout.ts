// Works out from an input's shape where an image's rows, columns and channels go.
import { quoted } from "../../errors.js";
import { at } from "../../util/values.js";
import { badInput, badOption } from "../shared/errors.js";
import { describeInput } from "./errors.js";
import type { Size } from "./limits.js";
import type { ImageInfo, ImageOptions } from "./types.js";

/** A width or a height of -1 is dynamic. */
export interface Layout extends Size {
  readonly channels: number;
  readonly channelsFirst: boolean;
  readonly hasBatch: boolean;
}

const CHANNEL_COUNTS = [1, 3, 4];

export function layoutOf(info: ImageInfo, wanted: ImageOptions["layout"]): Layout {
  const { shape } = info;
  const input = describeInput(info);
  if (!shape) throw badInput(`${input}, so its shape is unknown. Pass { ...info, shape }`);
  if (shape.length !== 3 && shape.length !== 4) throw badInput(`${input}, but an image has 3 or 4 axes`);
  const hasBatch = shape.length === 4;
  if (hasBatch && Math.abs(at(shape, 0)) !== 1) throw badInput(`${input}, but one image is a batch of 1`);

  const [first, middle, last] = shape.slice(-3) as [number, number, number];
  const readings = [
    { channelsFirst: false, height: first, width: middle, channels: last },
    { channelsFirst: true, channels: first, height: middle, width: last },
  ].filter(({ channelsFirst }) => !wanted || channelsFirst === (wanted === "nchw"));
  const fixed = readings.filter(({ channels }) => CHANNEL_COUNTS.includes(channels));
  const possible = fixed.length > 0 ? fixed : readings.filter(({ channels }) => channels === -1);
  // Hugging Face's exporter leaves every size free, but names the axes.
  const named = possible.filter(({ channelsFirst }) =>
    /channel/i.test(info.axisNames?.at(channelsFirst ? -3 : -1) ?? ""),
  );
  const [reading, rival] = named.length > 0 ? named : possible;
  if (rival) throw badOption(`${input}, so its channels may come last or first. Pass layout: "nhwc" or "nchw"`);
  if (!reading) {
    if (wanted) throw badOption(`${input}, so in the layout ${quoted(wanted)} it does not have 1, 3 or 4 channels`);
    throw badInput(`${input}, but an image has 1, 3 or 4 channels, before or after its height and width`);
  }
  // [-1, height, width] is a batch of grey images.
  const freeChannels = reading.channelsFirst && !hasBatch ? 1 : 3;
  return { ...reading, hasBatch, channels: reading.channels === -1 ? freeChannels : reading.channels };
}

/** Replaces dynamic sizes with those of the image, or of its region. */
export function settle(layout: Layout, shown: Size): Layout {
  const sizeOf = (side: keyof Size) => (layout[side] === -1 ? Math.max(Math.round(shown[side]), 1) : layout[side]);
  return { ...layout, width: sizeOf("width"), height: sizeOf("height") };
}

export function shapeOf({ width, height, channels, channelsFirst, hasBatch }: Layout): number[] {
  const shape = channelsFirst ? [channels, height, width] : [height, width, channels];
  return hasBatch ? [1, ...shape] : shape;
}

/** How far apart in the data neighbouring pixels are, and the channels of one pixel. */
export function stridesOf({ width, height, channels, channelsFirst }: Layout): { pixel: number; channel: number } {
  return channelsFirst ? { pixel: 1, channel: width * height } : { pixel: channels, channel: 1 };
}
