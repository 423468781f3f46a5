import { at } from "../../../util/values.js";
import type { Region } from "../../vision/types.js";
import { sigmoid } from "../../vision/task.js";
import { angleOf, around, type Point, pointAt, type Points } from "../regions.js";
import { type Kind, startsWith } from "./kind.js";

const LANDMARKS = 33;
/** The first two points after the landmarks give the next region. */
const POINTS = 39;
/** A point has x, y, z, and the logits of its visibility and its presence. */
const VALUES = 5;
const HEATMAP_SIDE = 64;
const REACH = 3;

/** `rim` is the point above the head on a circle around the hips that holds the body. */
function regionOf(hips: Point, rim: Point): Region {
  const side = 2 * 1.25 * Math.hypot(rim.x - hips.x, rim.y - hips.y);
  return around(hips, side, side, angleOf(hips, rim, Math.PI / 2));
}

/** Moves a point to the centre of mass of its heatmap around it, if that is sure of the point. */
function refine(points: Points, point: number, heatmap: Float32Array, side: number): void {
  const { x, y } = pointAt(points, point);
  const [column, row] = [Math.trunc((x / side) * HEATMAP_SIDE), Math.trunc((y / side) * HEATMAP_SIDE)];
  if (!(Math.min(column, row) >= 0 && Math.max(column, row) < HEATMAP_SIDE)) return;
  let [mass, across, down, peak] = [0, 0, 0, 0];
  for (let v = Math.max(row - REACH, 0); v <= Math.min(row + REACH, HEATMAP_SIDE - 1); v++) {
    for (let u = Math.max(column - REACH, 0); u <= Math.min(column + REACH, HEATMAP_SIDE - 1); u++) {
      const weight = sigmoid(heatmap[(v * HEATMAP_SIDE + u) * POINTS + point] as number);
      mass += weight;
      across += u * weight;
      down += v * weight;
      peak = Math.max(peak, weight);
    }
  }
  if (peak >= 0.5)
    points.set(
      [across, down].map((sum) => (sum / mass) * (side / HEATMAP_SIDE)),
      3 * point,
    );
}

export const POSE: Kind = {
  plural: "poses",
  detector: {
    keypoints: 4,
    ranges: { 224: [-1, 1] },
    overlap: 0.5,
    regionOf: (_box, points) => regionOf(at(points, 0), at(points, 1)),
  },
  // The third output is a mask.
  countFor: (sizes) =>
    startsWith(sizes, VALUES * POINTS, 1) && startsWith(sizes.slice(3), HEATMAP_SIDE ** 2 * POINTS, 3 * POINTS)
      ? LANDMARKS
      : undefined,
  read(outputs, side) {
    const values = at(outputs, 0);
    const points = new Float32Array(3 * (LANDMARKS + 2));
    for (let point = 0; point < LANDMARKS + 2; point++) {
      points.set(values.subarray(VALUES * point, VALUES * point + 3), 3 * point);
      refine(points, point, at(outputs, 3), side);
    }
    return {
      score: at(at(outputs, 1), 0),
      points,
      world: at(outputs, 4).slice(0, 3 * LANDMARKS),
      visibility: Float32Array.from({ length: LANDMARKS }, (_item, point) => sigmoid(at(values, VALUES * point + 3))),
    };
  },
  regionOf: (points) => regionOf(pointAt(points, LANDMARKS), pointAt(points, LANDMARKS + 1)),
  smoothing: {
    image: { cutoff: 0.05, beta: 80 },
    world: { cutoff: 0.1, beta: 40 },
    sizeOf: (_points, { width }) => width,
  },
  paths: [
    [0, 1, 2, 3, 7],
    [0, 4, 5, 6, 8],
    [9, 10],
    [11, 12, 24, 26, 28, 30, 32],
    [11, 23, 25, 27, 29, 31],
    [23, 24],
    [27, 31],
    [28, 32],
    [11, 13, 15, 17, 19],
    [12, 14, 16, 18, 20],
    [15, 19],
    [15, 21],
    [16, 20],
    [16, 22],
  ],
};
