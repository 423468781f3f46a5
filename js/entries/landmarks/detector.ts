// Reads the detectors of faces, palms and bodies, which all have BlazeFace's form.
import { at } from "../../util/values.js";
import { blazeGrid, ssdAnchors } from "../vision/detection/anchors.js";
import { blazeCoding, decodeAnchors } from "../vision/detection/boxes.js";
import { intersectionOverUnion, suppressWeighted } from "../vision/detection/suppression.js";
import type { AnchorOptions } from "../vision/detection/types.js";
import type { Size } from "../vision/limits.js";
import { inImage } from "../vision/sampling/view.js";
import type { ImageTransform, Region } from "../vision/types.js";
import type { Detector } from "./kinds/kind.js";

const numbersOf = ({ keypoints }: Detector) => 4 + 2 * keypoints;

/** The outputs are the offsets and the scores, in either order. */
export function fitsDetector(sizes: readonly number[], input: Size, detector: Detector): boolean {
  const count = Math.min(...sizes);
  return sizes.length === 2 && Math.max(...sizes) === count * numbersOf(detector) && !!blazeGrid(input, count);
}

/** Yields where to look for landmarks, the likeliest place first. */
export function* findRegions(
  outputs: readonly Float32Array[],
  input: Size,
  transform: ImageTransform,
  detector: Detector,
  threshold: number,
): Generator<Region> {
  const bySize = outputs.toSorted((one, other) => one.length - other.length);
  const [scores, offsets] = [at(bySize, 0), at(bySize, 1)];
  const anchors = ssdAnchors(blazeGrid(input, scores.length) as AnchorOptions, input);
  const head = { offsets, scores, anchors, input };
  const candidates = decodeAnchors(head, blazeCoding(input, numbersOf(detector)), threshold);
  for (const { left, top, right, bottom, keypoints } of suppressWeighted(candidates, detector.overlap)) {
    const size = { width: (right - left) / transform.scaleX, height: (bottom - top) / transform.scaleY };
    const points = keypoints.map(({ x, y }) => inImage(transform, x, y));
    yield detector.regionOf({ ...inImage(transform, left, top), ...size }, points);
  }
}

/** The intersection over union of two regions, as if neither were turned. */
export function overlapOf(one: Region, other: Region): number {
  const cornersOf = ({ x, y, width, height }: Region) => ({ left: x, top: y, right: x + width, bottom: y + height });
  return intersectionOverUnion(cornersOf(one), cornersOf(other));
}
