// Works out which part of an image a tensor shows, and where.
import type { Size } from "../limits.js";
import type { ImageOptions, ImageTransform, Region } from "../types.js";
import { type Affine, chain, rotation, scaling, shift } from "./affine.js";

/** A part of a tensor, in whole pixels. */
export interface Frame extends Size {
  readonly left: number;
  readonly top: number;
}

/** The region of the upright image that fills a frame of the tensor. */
export interface View {
  readonly region: Region;
  readonly frame: Frame;
}

/** Gives the region another size around the same centre. */
function resized(region: Region, width: number, height: number): Region {
  const [x, y] = [region.x + (region.width - width) / 2, region.y + (region.height - height) / 2];
  return { x, y, width, height, angle: region.angle };
}

/** A DOMRect has getters, which a spread would miss. */
export function copyOf({ x, y, width, height, angle }: Region): Region {
  return { x, y, width, height, angle };
}

export function wholeOf({ width, height }: Size): Region {
  return { x: 0, y: 0, width, height };
}

/** The smallest region around this one that has the tensor's proportions. */
export function padded(region: Region, tensor: Size): Region {
  const scale = Math.max(region.width / tensor.width, region.height / tensor.height);
  return resized(region, tensor.width * scale, tensor.height * scale);
}

export function viewOf(region: Region, tensor: Size, fit: ImageOptions["fit"]): View {
  const scales = [tensor.width / region.width, tensor.height / region.height];
  if (fit === "letterbox") {
    const scale = Math.min(...scales);
    const width = Math.max(Math.round(region.width * scale), 1);
    const height = Math.max(Math.round(region.height * scale), 1);
    return { region, frame: { left: (tensor.width - width) >> 1, top: (tensor.height - height) >> 1, width, height } };
  }
  const frame = { left: 0, top: 0, width: tensor.width, height: tensor.height };
  const scale = Math.max(...scales);
  return { region: fit === "cover" ? resized(region, tensor.width / scale, tensor.height / scale) : region, frame };
}

/** Maps the pixels of a rectangle of this size to the points of the region. */
export function toRegion({ x, y, width, height, angle = 0 }: Region, size: Size): Affine {
  const [across, down] = [width / size.width, height / size.height];
  if (angle === 0) return [across, 0, 0, down, x, y];
  const centred = chain(scaling(across, down), shift(-width / 2, -height / 2));
  return chain(centred, rotation(angle), shift(x + width / 2, y + height / 2));
}

/** Whether a part of the region lies outside of the image, by more than `slack`. */
export function reachesBeyond(region: Region, image: Size, slack: number): boolean {
  const [a, b, c, d, x, y] = toRegion(region, { width: 1, height: 1 });
  const leaves = (start: number, one: number, other: number, size: number) =>
    [start, start + one, start + other, start + one + other].some((end) => end < -slack || end > size + slack);
  return leaves(x, a, c, image.width) || leaves(y, b, d, image.height);
}

/** Takes a point of a tensor back to the image, if its region is not turned. */
export function inImage(
  { scaleX, scaleY, offsetX, offsetY }: ImageTransform,
  x: number,
  y: number,
): { x: number; y: number } {
  return { x: (x - offsetX) / scaleX, y: (y - offsetY) / scaleY };
}

export function transformOf({ region, frame }: View): ImageTransform {
  const { angle = 0 } = region;
  const [scaleX, scaleY] = [frame.width / region.width, frame.height / region.height];
  const [, , , , x, y] = chain(toRegion(region, frame), rotation(-angle));
  const offsets = { offsetX: frame.left - x * scaleX, offsetY: frame.top - y * scaleY };
  return { scaleX, scaleY, ...offsets, ...(angle !== 0 && { angle }) };
}
