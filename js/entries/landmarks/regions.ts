// The turned rectangles in which a model of landmarks looks for its subject.
import { at } from "../../util/values.js";
import type { Region } from "../vision/types.js";

export interface Point {
  x: number;
  y: number;
}

/** Each point has its x, y and z in turn. */
export type Points = Float32Array;

export const pointAt = (points: Points, index: number): Point => ({
  x: points[3 * index] as number,
  y: points[3 * index + 1] as number,
});

export function turned({ x, y }: Point, angle: number): Point {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return { x: x * cos - y * sin, y: x * sin + y * cos };
}

/** The angle of a region in which the line between two points runs at `wanted`, anticlockwise from rightwards. */
export function angleOf(from: Point, to: Point, wanted: number): number {
  return wanted + Math.atan2(to.y - from.y, to.x - from.x);
}

export function around({ x, y }: Point, width: number, height: number, angle: number): Region {
  return { x: x - width / 2, y: y - height / 2, width, height, angle };
}

const centreOf = ({ x, y, width, height }: Region): Point => ({ x: x + width / 2, y: y + height / 2 });

/** Moves a region up along its own axis by a share of its height, and makes it a square of `scale` times its longer side. */
export function squared(region: Region, scale: number, lift = 0): Region {
  const { width, height, angle = 0 } = region;
  const [centre, move] = [centreOf(region), turned({ x: 0, y: -lift * height }, angle)];
  const side = scale * Math.max(width, height);
  return around({ x: centre.x + move.x, y: centre.y + move.y }, side, side, angle);
}

/** The upright bounds of the points. */
export function boundsOf(points: Points): Region {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (let index = 0; index < points.length; index += 3) {
    const [x, y] = [points[index] as number, points[index + 1] as number];
    left = Math.min(left, x);
    right = Math.max(right, x);
    top = Math.min(top, y);
    bottom = Math.max(bottom, y);
  }
  return { x: left, y: top, width: right - left, height: bottom - top };
}

/** The bounds of some of the points, at an angle. */
export function turnedBoundsOf(points: Points, indices: readonly number[], angle: number): Region {
  const level = new Float32Array(3 * indices.length);
  for (let index = 0; index < indices.length; index++) {
    const { x, y } = turned(pointAt(points, at(indices, index)), -angle);
    level.set([x, y], 3 * index);
  }
  const bounds = boundsOf(level);
  return around(turned(centreOf(bounds), angle), bounds.width, bounds.height, angle);
}

/** Whether an image can be sampled there. A model's output may have no size, or be no number. */
export function isSound({ x, y, width, height, angle = 0 }: Region): boolean {
  return Math.min(width, height) > 1e-3 && [x, y, width, height, angle].every((value) => Math.abs(value) < 1e6);
}
