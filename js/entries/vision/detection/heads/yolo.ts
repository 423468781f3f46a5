// Reads the exports of YOLOv5, YOLOv8 and their successors, with or without their own suppression.
import { quoted } from "../../../../errors.js";
import type { TensorInfo } from "../../../../types.js";
import { at } from "../../../../util/values.js";
import { badInput, badOption } from "../../../shared/errors.js";
import type { ImageRun } from "../../run.js";
import { describeInput } from "../../errors.js";
import { exportOf, YOLO_LETTERBOX } from "../../metadata/ultralytics.js";
import { gridOf } from "../../segmentation/grid.js";
import { describeOutput, outputOf } from "../../task.js";
import { aroundCentre, type Candidate, hasArea } from "../candidate.js";
import { combinePrototypes } from "../masks.js";
import { byScore, suppress } from "../suppression.js";
import type { Keypoint } from "../types.js";
import { type Detector, type Head, LARGEST_FRACTION, only, type Output, readOutput } from "./head.js";
import { type Form, formOf } from "./yolo-form.js";

type Hit = Pick<Candidate, "row" | "index" | "score">;

const PROTOTYPE_STRIDE = 4;

/** A quantized probability may be rounded to just beyond 0 or 1. */
const isProbability = (value: number) => !(value < -0.05 || value > 1.05);

/** Goes through a class at a time, as the scores lie in memory. */
function hitsInColumns(data: Float32Array, { rows, classes = 0 }: Form, threshold: number): Hit[] {
  const hits = new Map<number, Hit>();
  const [start, end] = [4 * rows, (4 + classes) * rows];
  for (let place = start; place < end; place++) {
    const score = data[place] as number;
    if (!(score >= threshold)) continue;
    const row = place % rows;
    const hit = hits.get(row);
    if (!hit || score > hit.score) hits.set(row, { row, index: Math.floor(place / rows) - 4, score });
  }
  return [...hits.values()].sort((a, b) => a.row - b.row);
}

function hitsInRows(data: Float32Array, { format, rows, rowStep, classes = 0 }: Form, threshold: number): Hit[] {
  const hits: Hit[] = [];
  const first = format === "yolov8" ? 4 : 5;
  for (let row = 0, start = 0; row < rows; row++, start += rowStep) {
    // YOLOv5's fifth number scales the scores of all classes, and an end-to-end row's is its score.
    const confidence = format === "yolov8" ? 1 : (data[start + 4] as number);
    if (!(confidence >= threshold)) continue;
    let [index, best] = format === "end-to-end" ? [Math.round(data[start + 5] as number), 1] : [0, -Infinity];
    for (let each = 0; each < classes; each++) {
      if ((data[start + first + each] as number) > best) best = data[start + first + (index = each)] as number;
    }
    if (confidence * best >= threshold) hits.push({ row, index, score: confidence * best });
  }
  return hits;
}

/** Logits, or keypoints that are taken for classes, would give boxes with no meaning. */
function checkScores(output: Output, { rows, rowStep, step, classes = 1 }: Form, hits: readonly Hit[]): void {
  const samples = rows > 0 ? [0, ...hits.slice(0, 1).map(({ row }) => row)] : [];
  const scores = samples.flatMap((row) =>
    Array.from({ length: classes }, (_, each) => at(output.data, row * rowStep + (4 + each) * step)),
  );
  if (scores.every(isProbability) && hits.every(({ score, index }) => isProbability(score) && index >= 0)) return;
  const advice = "If it has keypoints, pass keypointShape, such as [17, 3]";
  throw badOption(
    `${describeOutput("detect", output.name, output)}, but its scores are not all from 0 to 1, as a YOLO's are. ${advice}`,
  );
}

function candidatesOf(
  output: Output,
  form: Form,
  { input }: ImageRun,
  isOnnx: boolean,
  threshold: number,
): Candidate[] {
  const {
    format,
    rows,
    rowStep,
    step,
    keypointShape: [points, numbers],
    extras,
  } = form;
  const hits = (step === 1 ? hitsInRows : hitsInColumns)(output.data, form, threshold);
  checkScores(output, form, hits);
  if (hits.length === 0) return [];

  const read = (row: number, place: number) => output.data[row * rowStep + place * step] as number;
  /** The rows' points are spread over the input, so they show whether they count pixels or are fractions. */
  const unitOf = (place: number) => {
    let inPixels = isOnnx;
    for (let row = rows - 1; row >= 0 && !inPixels; row--)
      inPixels = Math.max(read(row, place), read(row, place + 1)) > LARGEST_FRACTION;
    return inPixels ? { width: 1, height: 1 } : input;
  };
  // Some versions of the exporter scale the boxes, and not the keypoints.
  const boxUnit = unitOf(format === "end-to-end" ? 2 : 0);
  const pointUnit = points > 0 ? unitOf(extras) : boxUnit;

  const candidates = hits.map(({ row, index, score }) => {
    const [left, top] = [read(row, 0) * boxUnit.width, read(row, 1) * boxUnit.height];
    const [right, bottom] = [read(row, 2) * boxUnit.width, read(row, 3) * boxUnit.height];
    const keypoints: Keypoint[] = [];
    for (let place = extras; keypoints.length < points; place += numbers) {
      const [x, y] = [read(row, place) * pointUnit.width, read(row, place + 1) * pointUnit.height];
      keypoints.push(numbers === 3 ? { x, y, score: read(row, place + 2) } : { x, y });
    }
    const corners = format === "end-to-end" ? { left, top, right, bottom } : aroundCentre(left, top, right, bottom);
    return { row, index, score, keypoints, ...corners };
  });
  return candidates.filter(hasArea);
}

/** YOLOv5 may also give the maps that its table was made from, which have five axes. */
function tableOf(detector: Detector): TensorInfo | undefined {
  const { outputs, options } = detector;
  if (options.output !== undefined) return outputOf("detect", detector, options.output);
  return only(
    outputs,
    ({ dtype, quantization, shape }) =>
      (quantization !== undefined || dtype.includes("float")) && (shape?.length ?? 3) === 3,
  );
}

export function yoloHead(detector: Detector): Head | undefined {
  const { inputs, outputs, metadata, layout, options } = detector;
  const exported = exportOf(metadata);
  if (exported && (exported.isTransformer || !["detect", "pose", "segment"].includes(exported.task ?? "detect"))) {
    const kind = exported.isTransformer ? "an RT-DETR" : `for the task ${quoted(exported.task ?? "")}`;
    throw badInput(`detect: this model is ${kind}, whose output is not supported`);
  }
  const table = tableOf(detector);
  if (!table) return undefined;
  const conventions = exported?.conventions ?? YOLO_LETTERBOX;
  if (Math.min(layout.width, layout.height) < 0 && !(options.size ?? conventions.size)) {
    throw badOption(
      `${describeInput(at(inputs, 0))}, and the model does not say what size it was trained at. Pass size, such as 640`,
    );
  }
  const maySegment = (exported?.task ?? "segment") === "segment";
  const masks = only(outputs, ({ shape }) => maySegment && shape?.length === 4);
  if (options.masks && !masks) throw badOption('detect: this model gives no masks, so leave out "masks"');

  let format: Form["format"];
  return {
    kind: "a YOLO",
    takes: ["format", "keypointShape", "masks", "overlap", "output"],
    conventions,
    threshold: 0.25,
    decode(run, threshold) {
      const output = readOutput(run, table);
      const prototypes =
        masks && gridOf("detect", readOutput(run, masks), run.input, { channelsFirst: layout.channelsFirst });
      const labels = (table.labels ?? options.labels)?.length;
      // Some other map would be taken for prototypes, and as many classes for their coefficients.
      if (prototypes && labels === undefined && prototypes.width !== Math.ceil(run.input.width / PROTOTYPE_STRIDE)) {
        throw badOption(
          `detect: the output ${quoted(masks.name)} may or may not hold masks. Pass "labels", one for each class`,
        );
      }
      const form = formOf(output, run.input, { options, exported, labels, prototypes: prototypes?.channels ?? 0 });
      format = form.format;
      const coefficientsOf = (row: number) => (index: number) =>
        at(output.data, row * form.rowStep + (form.extras + index) * form.step);
      return {
        candidates: candidatesOf(output, form, run, exported?.isOnnx ?? false, threshold),
        classes: form.classes ?? table.labels?.length,
        maskOf: prototypes && (({ row }) => combinePrototypes(prototypes, coefficientsOf(row))),
      };
    },
    suppress(candidates) {
      const { overlap = { yolov5: 0.45, yolov8: 0.7, "end-to-end": 1 }[format] } = options;
      return overlap < 1 ? suppress(candidates, overlap, true) : byScore(candidates);
    },
  };
}
