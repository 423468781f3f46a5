// Makes the anchors of an SSD, in the order of MediaPipe's SsdAnchorsCalculator and TensorFlow's Object Detection API.
import { at } from "../../../util/values.js";
import type { Size } from "../limits.js";
import type { AnchorOptions } from "./types.js";

/** Each anchor's centre x and y, width and height, as fractions of the input. */
export type Anchors = ArrayLike<number>;

interface Grid {
  columns: number;
  rows: number;
  /** The scale and the aspect ratio of each anchor in a cell. */
  shapes: (readonly [scale: number, ratio: number])[];
}

function shapesOf(options: AnchorOptions, layer: number): Grid["shapes"] {
  const { strides, minScale = 1, maxScale = 1, aspectRatios = [1], interpolatedAspectRatio = 1 } = options;
  const last = strides.length - 1;
  const scaleOf = (index: number) =>
    index > last ? 1 : minScale + (maxScale - minScale) * (last ? index / last : 0.5);
  const scale = scaleOf(layer);
  if (layer === 0 && options.reduceLowestLayer) return [1, 2, 0.5].map((ratio) => [ratio === 1 ? 0.1 : scale, ratio]);
  const shapes: Grid["shapes"] = aspectRatios.map((ratio) => [scale, ratio]);
  if (interpolatedAspectRatio > 0) shapes.push([Math.sqrt(scale * scaleOf(layer + 1)), interpolatedAspectRatio]);
  return shapes;
}

function gridsOf(options: AnchorOptions, { width, height }: Size): Grid[] {
  const grids: Grid[] = [];
  options.strides.forEach((stride, layer) => {
    if (stride !== options.strides[layer - 1]) {
      grids.push({ columns: Math.ceil(width / stride), rows: Math.ceil(height / stride), shapes: [] });
    }
    at(grids, grids.length - 1).shapes.push(...shapesOf(options, layer));
  });
  return grids;
}

export function countAnchors(options: AnchorOptions, input: Size): number {
  return gridsOf(options, input).reduce((sum, { columns, rows, shapes }) => sum + columns * rows * shapes.length, 0);
}

function makeAnchors(options: AnchorOptions, input: Size): Anchors {
  const { offset: [offsetX, offsetY] = [0.5, 0.5], fixedSize } = options;
  const anchors = new Float32Array(4 * countAnchors(options, input));
  let next = 0;
  for (const { columns, rows, shapes } of gridsOf(options, input)) {
    for (let cell = 0; cell < columns * rows; cell++) {
      for (const [scale, ratio] of shapes) {
        anchors[next++] = ((cell % columns) + offsetX) / columns;
        anchors[next++] = (Math.floor(cell / columns) + offsetY) / rows;
        anchors[next++] = fixedSize ? 1 : scale * Math.sqrt(ratio);
        anchors[next++] = fixedSize ? 1 : scale / Math.sqrt(ratio);
      }
    }
  }
  return anchors;
}

/** The anchors that were made last, since each frame of a video needs the same. */
const made = new Map<string, Anchors>();
const MOST_KEPT = 8;

export function ssdAnchors(options: AnchorOptions, input: Size): Anchors {
  const key = JSON.stringify([options, input.width, input.height]);
  const kept = made.get(key);
  if (kept) return kept;
  const anchors = makeAnchors(options, input);
  if (made.size === MOST_KEPT) made.clear();
  made.set(key, anchors);
  return anchors;
}

/** At any one size of input, each of these makes a different number of anchors, so that number tells which it is. */
const BLAZE_GRIDS: readonly AnchorOptions[] = [
  { strides: [8, 16, 16, 16], fixedSize: true },
  { strides: [8, 16, 32, 32, 32], fixedSize: true },
  { strides: [16, 32, 32, 32], fixedSize: true },
  { strides: [4], interpolatedAspectRatio: 0, fixedSize: true },
];

/** Finds the grid of BlazeFace's family that has this many anchors. */
export function blazeGrid(input: Size, count: number | undefined): AnchorOptions | undefined {
  const [grid, rival] = BLAZE_GRIDS.filter((each) => countAnchors(each, input) === count);
  return rival ? undefined : grid;
}
