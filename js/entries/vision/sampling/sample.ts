// Makes a tensor of a picture, and chooses the kernels for it.
import { ARRAYS } from "../../../tensor/dtypes.js";
import { type Encoding, PLAIN_BYTES } from "../encoding.js";
import { type Layout, settle, shapeOf, stridesOf } from "../layout.js";
import { checkSize, type Size } from "../limits.js";
import type { ImageOptions, ImageTensor } from "../types.js";
import { type Affine, chain, scaling, shift } from "./affine.js";
import { type Call, paint } from "./kernels.js";
import { type Picture, pictureOf } from "./picture.js";
import { type Frame, padded, reachesBeyond, toRegion, transformOf, type View, viewOf, wholeOf } from "./view.js";

/** What the tasks can ask for beyond the public options, to match how a model's makers prepare its input. */
export interface SamplingOptions {
  /**
   * With false, the image is sampled as MediaPipe has OpenCV do it: each pixel is interpolated from four, however much the
   * image shrinks, and bars may be fractional.
   */
  smooth?: boolean | undefined;
  /** Whether the image's edge then stands in for what lies beyond it, instead of bars. */
  repeatsEdge?: boolean | undefined;
}

/** All that is needed to make a tensor of a picture. It has been checked, and can be posted to a worker. */
export interface Preparation extends Pick<ImageOptions, "fit" | "region" | "background">, SamplingOptions {
  layout: Layout;
  encoding: Encoding;
}

/** `Element` in src/pixels/plan.h. */
const ELEMENTS = { float32: 0, float16: 1, uint8: 2, int8: 2, uint16: 3, int16: 3, int32: 4 };

/** A distance in pixels that only rounding causes. */
const HAIR = 1e-6;

/** One axis of a frame: how many pixels it has, and how many elements apart they are. */
type Axis = readonly [count: number, step: number];

type Extent = readonly [start: number, end: number];

/** The length may be negative. The ends are rounded to 2^-16 of a pixel, so that a whole number comes out as one. */
function extentOf(origin: number, length: number): Extent {
  const rounded = (end: number) => Math.round(end * 2 ** 16) / 2 ** 16;
  return [rounded(origin + Math.min(length, 0)), rounded(origin + Math.max(length, 0))];
}

function plan({ layout: pattern, fit, region, smooth = true }: Preparation, image: Size): [Layout, View] {
  const shown = region ?? wholeOf(image);
  const layout = settle(pattern, shown);
  checkSize("The tensor", layout);
  return [
    layout,
    !smooth && fit === "letterbox" ? viewOf(padded(shown, layout), layout, "stretch") : viewOf(shown, layout, fit),
  ];
}

/** The factor by which a decoder may shrink an image without changing the tensor. */
export function shrinkageOf(preparation: Preparation, image: Size): number {
  if (preparation.smooth === false) return 1;
  const [, { region, frame }] = plan(preparation, image);
  // The image's edge would move by up to half of a reduced pixel.
  if (reachesBeyond(region, image, HAIR)) return 1;
  return Math.max(Math.min(region.width / frame.width, region.height / frame.height), 1);
}

function fourOf(values: number | readonly number[]): number[] {
  const list = [values].flat();
  return [0, 1, 2, 3].map((channel) => list[channel % list.length] ?? 0);
}

/** Collects the calls that paint one tensor. */
class Painter {
  readonly #layout: Layout;
  readonly #dtype: Encoding["dtype"];
  readonly #encoding: number[];
  readonly #calls: Call[] = [];

  constructor(layout: Layout, encoding: Encoding, behind: number | readonly number[]) {
    const { dtype, mean, std, scales, zeroPoints, limits } = encoding;
    this.#layout = layout;
    this.#dtype = dtype;
    this.#encoding = [...[behind, mean, std, scales, zeroPoints].flatMap(fourOf), ...limits];
  }

  fill(colour: readonly number[]): void {
    this.#add("fill_target", this.#place({ left: 0, top: 0, ...this.#layout }), colour);
  }

  warp(
    { stored }: Picture,
    frame: Frame,
    [a, b, c, d, e, f]: Affine,
    bars: readonly number[],
    options: SamplingOptions = {},
  ): void {
    const { smooth = true, repeatsEdge = false } = options;
    if (!repeatsEdge) this.fill(bars);
    const flags = [Number(repeatsEdge), Number(!smooth)];
    this.#add("warp_source", this.#place(frame), [e, f, a, b, c, d, stored.width, stored.height, ...flags, ...bars]);
  }

  /**
   * Does nothing, and says so, unless the frame shows a part of the picture along its stored rows and columns. With `isCut`,
   * no pixel from beyond that part counts.
   */
  resize(picture: Picture, frame: Frame, [a, b, c, d, e, f]: Affine, isCut: boolean): boolean {
    const isNil = (u: number, v: number) => Math.abs(u * frame.width) + Math.abs(v * frame.height) < HAIR;
    const isTurned = !isNil(b, c);
    if (isTurned && !isNil(a, d)) return false;
    const [corner, columns, rows] = this.#place(frame);
    let first = corner;
    const follow = ([count, step]: Axis, origin: number, pace: number, [least, most]: Extent) => {
      // The kernel goes forwards through the picture, and so backwards through a mirrored frame.
      if (pace < 0) first += (count - 1) * step;
      const [start, end] = extentOf(origin, pace * count);
      const span = [start, Math.abs(pace * count), ...(isCut ? [start, end] : [least, most])];
      return {
        axis: [count, pace < 0 ? -step : step] as Axis,
        span,
        fits: least <= start && start < end && end <= most,
      };
    };
    const whole = chain(scaling(picture.width, picture.height), picture.toStored);
    const across = follow(isTurned ? rows : columns, e, isTurned ? c : a, extentOf(whole[4], whole[0] + whole[2]));
    const down = follow(isTurned ? columns : rows, f, isTurned ? b : d, extentOf(whole[5], whole[1] + whole[3]));
    if (!across.fits || !down.fits) return false;
    this.#add("resize_source", [first, across.axis, down.axis], [...across.span, ...down.span]);
    return true;
  }

  finish(picture: Picture): ImageTensor["data"] {
    const { width, height, channels } = this.#layout;
    const array = ARRAYS[this.#dtype];
    const count = width * height * channels;
    const { buffer, byteOffset } = paint(picture, this.#calls, count * array.BYTES_PER_ELEMENT);
    return new array(buffer, byteOffset, count);
  }

  #place({ left, top, width, height }: Frame): [first: number, columns: Axis, rows: Axis] {
    const { pixel } = stridesOf(this.#layout);
    const row = pixel * this.#layout.width;
    return [top * row + left * pixel, [width, pixel], [height, row]];
  }

  #add(kernel: Call["kernel"], [first, columns, rows]: [number, Axis, Axis], details: readonly number[]): void {
    const offset = first * ARRAYS[this.#dtype].BYTES_PER_ELEMENT;
    const channels = [stridesOf(this.#layout).channel, this.#layout.channels, ELEMENTS[this.#dtype]];
    const target = [offset, columns[0], rows[0], columns[1], rows[1], ...channels];
    this.#calls.push({ kernel, target, encoding: this.#encoding, details });
  }
}

/** Cuts a region out at about the picture's own resolution, for the filter to shrink. */
function cutOut(picture: Picture, { region }: View, bars: readonly number[]): Picture {
  const [a, b, c, d] = chain(toRegion(region, { width: 1, height: 1 }), picture.toStored);
  const size = { width: Math.ceil(Math.hypot(a, b) - HAIR) || 1, height: Math.ceil(Math.hypot(c, d) - HAIR) || 1 };
  checkSize("The region", size);
  const painter = new Painter({ ...size, channels: 4, channelsFirst: false, hasBatch: false }, PLAIN_BYTES, 0);
  painter.warp(picture, { left: 0, top: 0, ...size }, chain(toRegion(region, size), picture.toStored), bars);
  return pictureOf({ data: painter.finish(picture).slice() as Uint8Array, ...size });
}

/** The tensor's data is a view that lasts until the next sample. A copy would take half as long again, in page faults. */
export function sample(picture: Picture, preparation: Preparation): ImageTensor {
  const { encoding, background, smooth = true } = preparation;
  const [layout, view] = plan(preparation, picture);
  const { region, frame } = view;
  const map = chain(toRegion(region, frame), picture.toStored);
  const bars = [...fourOf(background ?? 0).slice(0, 3), layout.channels === 4 ? 0 : 255];
  const painter = new Painter(layout, encoding, background ?? 255);
  let source = picture;

  if (frame.width < layout.width || frame.height < layout.height) painter.fill(bars);
  if (!smooth) {
    // OpenCV takes a pixel's top left corner for its centre, in the tensor and in the image.
    const cornered = chain(shift(-0.5, -0.5), toRegion(region, frame), shift(0.5, 0.5), picture.toStored);
    painter.warp(picture, frame, cornered, bars, preparation);
  } else if (!painter.resize(picture, frame, map, preparation.region !== undefined)) {
    if (Math.max(Math.hypot(map[0], map[1]), Math.hypot(map[2], map[3])) > 1 + HAIR) {
      source = cutOut(picture, view, bars);
      painter.resize(source, frame, toRegion(wholeOf(source), frame), false);
    } else {
      painter.warp(picture, frame, map, bars);
    }
  }
  const data = painter.finish(source);
  return { data, shape: shapeOf(layout), dtype: encoding.dtype, transform: transformOf(view) } as ImageTensor;
}
