import type { Keypoint } from "./types.js";

/** A box in the pixels of the model's input. */
export interface Corners {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

/** What a detector found, before overlapping boxes are suppressed. */
export interface Candidate extends Corners {
  /** Its class. */
  index: number;
  score: number;
  /** Its place among the output's anchors or rows. */
  row: number;
  keypoints: Keypoint[];
}

export function aroundCentre(x: number, y: number, width: number, height: number): Corners {
  return { left: x - width / 2, top: y - height / 2, right: x + width / 2, bottom: y + height / 2 };
}

/** Whether a box is finite, and covers anything. */
export function hasArea({ left, top, right, bottom }: Corners): boolean {
  return right > left && bottom > top && Number.isFinite(right - left + bottom - top);
}
