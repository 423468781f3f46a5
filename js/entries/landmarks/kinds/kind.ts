// What differs between faces, hands and poses. The numbers are those of MediaPipe's published graphs, on which its models
// depend.
import type { Region } from "../../vision/types.js";
import type { Point, Points } from "../regions.js";
import type { Filter } from "../smoothing.js";

/** What a model of landmarks has found, in its input's pixels. Each array is its own. */
export interface Reading {
  score: number;
  /** The landmarks, and then any points that only serve to find the next region. */
  points: Points;
  world?: Points;
  visibility?: Float32Array;
  /** The probability that a hand is a right one. */
  rightness?: number;
}

export interface Detector {
  /** The number of points that follow each box. */
  keypoints: number;
  /** The numbers that pixels become, by the side of the input, if the model's metadata does not say. */
  ranges: Partial<Record<number, readonly [number, number]>>;
  /** Boxes that overlap by more than this are merged. */
  overlap: number;
  regionOf(box: Region, keypoints: readonly Point[]): Region;
}

export interface Kind {
  /** For messages, such as "faces". */
  plural: string;
  detector: Detector;
  /** Gives the number of landmarks of a model whose outputs have these sizes, or nothing if it is of another kind. */
  countFor(sizes: readonly number[]): number | undefined;
  /** `side` is the size of the model's input. */
  read(outputs: readonly Float32Array[], side: number): Reading;
  /** Gives where to look in the next frame, from the points in the image. */
  regionOf(points: Points): Region;
  /** The filters that steady the points in the image and in the world, and the size against which the first measures speed. */
  smoothing?: { image: Filter; world?: Filter; sizeOf(points: Points, region: Region): number };
  /** Each is a line through some landmarks. */
  paths: readonly (readonly number[])[];
}

/** Whether the sizes start with these. */
export function startsWith(sizes: readonly number[], ...wanted: number[]): boolean {
  return wanted.every((size, index) => sizes[index] === size);
}
