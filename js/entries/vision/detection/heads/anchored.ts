// Reads a raw head: one output of offsets from anchors, and one of scores. The anchors come from the caller, from
// MediaPipe's metadata, or from the grids that BlazeFace's family uses.
import { quoted } from "../../../../errors.js";
import type { TensorInfo } from "../../../../types.js";
import { at } from "../../../../util/values.js";
import { badInput, badOption } from "../../../shared/errors.js";
import type { ImageRun } from "../../run.js";
import type { Size } from "../../limits.js";
import { describeOutput, outputOf } from "../../task.js";
import { type Anchors, blazeGrid, countAnchors, ssdAnchors } from "../anchors.js";
import { blazeCoding, type Coding, decodeAnchors } from "../boxes.js";
import { type Declared, faceDetectorOf, objectDetectorOf } from "../mediapipe.js";
import { suppress, suppressWeighted } from "../suppression.js";
import type { AnchorOptions, DetectOptions } from "../types.js";
import { AS_IN_MEDIAPIPE, type Detector, type Found, type Head, isCalled, only, readOutput } from "./head.js";

const CODING_OPTIONS = ["boxOrder", "boxScales", "boxSizes", "activation", "hasBackground"] as const;

/** Hugging Face's names for what a transformer gives. They have a raw head's shapes, but no anchors fit them. */
const QUERY_OUTPUTS = ["logits", "pred_boxes"];

type Reading = Coding & Pick<Declared, "numbers"> & { anchors: Anchors | AnchorOptions };

const widthOf = ({ shape }: TensorInfo) => shape?.at(-1) ?? -1;

/** Whether an output has a row for each anchor. */
const isRows = ({ shape }: TensorInfo) =>
  shape?.length === 3 || (shape?.length === 4 && shape[1] === 1 && shape[2] !== 1);

function boxesOf(detector: Detector, numbers: number | undefined): TensorInfo | undefined {
  const { outputs, options } = detector;
  if (options.output !== undefined) return outputOf("detect", detector, options.output);
  return (
    only(outputs, (each) => each.boxFormat !== undefined) ??
    only(outputs, (each) => isCalled(each, /box|loc|regress/i)) ??
    only(outputs, (each) => (numbers === undefined ? widthOf(each) >= 4 : widthOf(each) === numbers)) ??
    only(outputs, (each) => widthOf(each) === 4)
  );
}

function blazeReading({ layout }: Detector, boxes: TensorInfo, scores: TensorInfo): Reading | undefined {
  const numbers = widthOf(boxes);
  const anchors = blazeGrid(layout, boxes.shape?.at(-2));
  const hasKeypoints = numbers > 4 && numbers % 2 === 0;
  return anchors && hasKeypoints && widthOf(scores) === 1
    ? { ...blazeCoding(layout, numbers), anchors, numbers }
    : undefined;
}

/** The caller's options come before what is known of the model. What neither gives is asked for. */
function complete(options: DetectOptions, known: Reading | undefined, boxes: TensorInfo, scores: TensorInfo): Reading {
  const numbers = Math.max(widthOf(boxes), 4);
  const reading: Partial<Record<keyof Reading, unknown>> = known
    ? { ...known }
    : { numbers, boxStart: 0, keypoints: { count: (numbers - 4) >> 1, start: 4, step: 2 } };
  if (widthOf(scores) === 1) reading.hasBackground = false;
  const missing = (["anchors", ...CODING_OPTIONS] as const).filter(
    (key) => (reading[key] = options[key] ?? reading[key]) === undefined,
  );
  if (missing.length === 0) return reading as Reading;
  const problem = "which looks like offsets from anchors, and the model does not say how to decode them";
  throw badOption(`${describeOutput("detect", boxes.name, boxes)}, ${problem}. Pass ${quoted(...missing)}`);
}

function anchorsFor(boxes: TensorInfo, source: Reading["anchors"], input: Size, rows: number): Anchors {
  const count = "strides" in source ? countAnchors(source, input) : source.length / 4;
  if (count !== rows)
    throw badOption(`detect: there are ${count} anchors for the ${rows} boxes of ${quoted(boxes.name)}`);
  return "strides" in source ? ssdAnchors(source, input) : source;
}

function decode(reading: Reading, boxes: TensorInfo, scores: TensorInfo, run: ImageRun, threshold: number): Found {
  const [offsets, table] = [readOutput(run, boxes), readOutput(run, scores)];
  const [rows, numbers] = offsets.shape.slice(-2) as [number, number];
  const classes = at(table.shape, table.shape.length - 1);
  if (numbers !== reading.numbers || offsets.data.length !== rows * numbers) {
    throw badOption(
      `${describeOutput("detect", boxes.name, offsets)}, but one image needs ${reading.numbers} offsets for each anchor`,
    );
  }
  if (table.data.length !== rows * classes || classes <= Number(reading.hasBackground)) {
    throw badOption(
      `${describeOutput("detect", scores.name, table)}, but each of ${rows} anchors needs a score for an object`,
    );
  }
  const anchors = anchorsFor(boxes, reading.anchors, run.input, rows);
  const head = { offsets: offsets.data, scores: table.data, anchors, input: run.input };
  return { candidates: decodeAnchors(head, reading, threshold), classes };
}

export function anchoredHead(detector: Detector): Head | undefined {
  const { outputs, metadata, options } = detector;
  const counts = new Set(outputs.map(({ shape }) => shape?.at(-2)).filter((count) => count !== -1));
  if (outputs.length !== 2 || !outputs.every(isRows) || counts.size > 1) return undefined;
  if (!options.anchors && outputs.every(({ name }) => QUERY_OUTPUTS.includes(name))) {
    throw badInput(`detect: the outputs ${quoted(...QUERY_OUTPUTS)} are those of a DETR, which is not supported`);
  }
  const [objects, faces] = [objectDetectorOf(metadata), faceDetectorOf(metadata)];
  const declared = objects ?? faces;
  const boxes = boxesOf(detector, declared?.numbers) ?? outputOf("detect", detector, undefined, "boxes");
  const scores = at(outputs, 1 - outputs.indexOf(boxes));
  const known = declared ?? blazeReading(detector, boxes, scores);
  const reading = complete(options, known, boxes, scores);
  const isBlaze = known !== undefined && !objects;
  const { overlap = 0.3 } = options;
  return {
    kind: "a model with anchors",
    takes: ["anchors", ...CODING_OPTIONS, "overlap", "output"],
    conventions: { ...AS_IN_MEDIAPIPE, fit: isBlaze ? "letterbox" : "stretch" },
    threshold: 0.5,
    decode: (run, threshold) => decode(reading, boxes, scores, run, threshold),
    suppress: (candidates) => (isBlaze ? suppressWeighted(candidates, overlap) : suppress(candidates, overlap, false)),
  };
}
