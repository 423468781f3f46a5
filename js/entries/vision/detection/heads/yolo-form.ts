// Works out what the numbers of a YOLO's output are, from its shape, the exporter's dictionary and the options.
import { badOption } from "../../../shared/errors.js";
import type { Size } from "../../limits.js";
import type { Export } from "../../metadata/ultralytics.js";
import { describeOutput } from "../../task.js";
import type { DetectOptions } from "../types.js";
import type { Output } from "./head.js";

type Format = NonNullable<DetectOptions["format"]>;

/** A row has a box, then its scores, then its keypoints or the coefficients of its mask. */
export interface Form {
  format: Format;
  rows: number;
  /** How far apart in the data two rows are, and two numbers of a row. */
  rowStep: number;
  step: number;
  /** An end-to-end output does not show how many there are. */
  classes: number | undefined;
  keypointShape: readonly [count: number, numbers: number];
  /** Where in a row the keypoints or the coefficients start. */
  extras: number;
}

export interface Evidence {
  options: DetectOptions;
  exported: Export | undefined;
  /** How many labels the model has, or else the caller. */
  labels: number | undefined;
  /** How many prototypes of masks the model gives. */
  prototypes: number;
}

/** The strides of the usual heads, and of those with a finer or a coarser level. */
const PYRAMIDS = [
  [8, 16, 32],
  [8, 16, 32, 64],
  [4, 8, 16, 32],
];

/** A box, one class and COCO's 17 keypoints. In TFLite, those look just like the scores of more classes. */
const POSE_WIDTH = 56;

function countCells({ width, height }: Size): number[] {
  return PYRAMIDS.map((strides) =>
    strides.reduce((sum, each) => sum + Math.ceil(width / each) * Math.ceil(height / each), 0),
  );
}

/**
 * YOLOv8 has a column for each cell, and YOLOv5 three rows. A small input may fit both, and is then YOLOv5's unless
 * `columnLength`, which the labels imply for YOLOv8, says otherwise.
 */
function formatByCells(
  [, first = 0, second = 0]: readonly number[],
  input: Size,
  columnLength: number,
): Format | undefined {
  const cells = countCells(input);
  const hasColumns = cells.includes(second);
  if (cells.includes(first / 3) && !(hasColumns && first === columnLength)) return "yolov5";
  return hasColumns ? "yolov8" : undefined;
}

function formatByLabels(
  [, first = 0, second]: readonly number[],
  input: Size,
  evidence: Evidence,
  extras: number,
): Format | undefined {
  const { exported, labels = NaN } = evidence;
  if (!exported) return undefined;
  if (exported.task === undefined) return second === 5 + labels + extras ? "yolov5" : undefined;
  // With two classes, a transposed YOLOv8 is as wide as an end-to-end output.
  if (!exported.isEndToEnd && second === 4 + labels + extras && countCells(input).includes(first)) return "yolov8";
  if (second === 6 + extras) return "end-to-end";
  return first === 4 + labels + extras ? "yolov8" : undefined;
}

export function formOf(output: Output, input: Size, evidence: Evidence): Form {
  const { options, exported, labels, prototypes } = evidence;
  const refusal = (problem: string) => badOption(`${describeOutput("detect", output.name, output)}, ${problem}`);
  const [batch, first = 0, second = 0] = output.shape;
  if (output.shape.length !== 3 || batch !== 1) throw refusal("but a YOLO gives one table for an image");

  const keypointShape = options.keypointShape ?? exported?.keypointShape ?? [0, 2];
  const extras = keypointShape[0] * keypointShape[1] + prototypes;
  const columnLength = 4 + (labels ?? NaN) + extras;
  const format =
    options.format ??
    formatByCells(output.shape, input, columnLength) ??
    formatByLabels(output.shape, input, evidence, extras);
  if (!format)
    throw refusal(
      'and the model does not say how to read it. If it is a YOLO\'s, pass format: "yolov5", "yolov8" or "end-to-end"',
    );

  // Some converters transpose YOLOv8's output.
  const cells = countCells(input);
  const isTransposed =
    !cells.includes(second) && first !== columnLength && (cells.includes(first) || second === columnLength);
  const inColumns = format === "yolov8" && !isTransposed;
  const [rows, width] = inColumns ? [second, first] : [first, second];
  const classes = format === "end-to-end" ? undefined : width - extras - (format === "yolov5" ? 5 : 4);
  if (classes === undefined ? width !== 6 + extras : classes < 1) {
    throw refusal(`which does not fit the format "${format}" with ${extras} numbers for keypoints and masks`);
  }
  const mayBePose = exported ? exported.task === "pose" : width === POSE_WIDTH && inColumns && labels !== classes;
  if (mayBePose && extras === 0) {
    throw refusal('which may hold keypoints. Pass keypointShape, such as [17, 3], or "labels" if it has only classes');
  }
  return {
    format,
    rows,
    rowStep: inColumns ? 1 : width,
    step: inColumns ? rows : 1,
    classes,
    keypointShape,
    extras: width - extras,
  };
}
