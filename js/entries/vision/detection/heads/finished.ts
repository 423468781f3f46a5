// Reads a model that suppresses its own boxes, and gives lists of boxes, classes and scores, and their count. TFLite's
// post-processing operator does, in SSD and EfficientDet.
import type { BoxFormat, TensorInfo } from "../../../../types.js";
import { at } from "../../../../util/values.js";
import { badInput, badOption } from "../../../shared/errors.js";
import type { TaskRun } from "../../conventions.js";
import { describeOutput } from "../../task.js";
import { aroundCentre, type Candidate, type Corners } from "../candidate.js";
import { byScore } from "../suppression.js";
import {
  type Detector,
  type Found,
  type Head,
  isCalled,
  LARGEST_FRACTION,
  only,
  type Output,
  readOutput,
} from "./head.js";

type Roles = Record<"boxes" | "classes" | "scores" | "count", TensorInfo>;

const ORDERS = { xy: [0, 1, 2, 3], yx: [1, 0, 3, 2] };

/** The names of TensorFlow's Object Detection API, whose exports may have more outputs than these. */
function rolesByName(outputs: readonly TensorInfo[]): Roles | undefined {
  const [boxes, classes, scores, count] = [
    "detection_boxes",
    "detection_classes",
    "detection_scores",
    "num_detections",
  ].map((wanted) => outputs.find(({ name }) => name.replace(/:0$/, "") === wanted));
  return boxes && classes && scores && count && { boxes, classes, scores, count };
}

function rolesByShape(outputs: readonly TensorInfo[]): Roles | undefined {
  const boxes = only(outputs, ({ shape }) => shape?.length === 3 && shape[2] === 4);
  const count =
    only(outputs, ({ shape }) => shape !== null && shape.length < 2) ?? only(outputs, ({ shape }) => shape?.[1] === 1);
  const [first, second, third] = outputs.filter((each) => each !== boxes && each !== count);
  if (!boxes || !count || first?.shape?.length !== 2 || second?.shape?.length !== 2 || third) return undefined;
  // TensorFlow 1 gives the boxes, the classes and then the scores. TensorFlow 2 puts the scores before both.
  const scores = only([first, second], (each) => isCalled(each, /score/i)) ?? (boxes === outputs[0] ? second : first);
  return { boxes, count, scores, classes: scores === first ? second : first };
}

/** With several classes for each detection, the operator repeats its box, and counts the detections only. */
function rowsFor(count: number, { data }: Output): number {
  const rows = data.length / 4;
  const isSame = (a: number, b: number) => [0, 1, 2, 3].every((index) => data[4 * a + index] === data[4 * b + index]);
  let repeats = 1;
  while (repeats < rows && isSame(0, repeats)) repeats++;
  if (rows % repeats !== 0 || count * repeats > rows) return count;
  for (let row = 0; row < count * repeats; row++) if (!isSame(row, row - (row % repeats))) return count;
  return count * repeats;
}

function cornersOf(type: BoxFormat["type"], x: number, y: number, third: number, fourth: number): Corners {
  if (type === "center") return aroundCentre(x, y, third, fourth);
  return { left: x, top: y, right: third + (type === "corner" ? x : 0), bottom: fourth + (type === "corner" ? y : 0) };
}

/** `isUsual` says that the outputs are those of TensorFlow's detectors, whose boxes are fractions with y first. */
function formatOf({ options }: Detector, info: TensorInfo, numbers: Float32Array, isUsual: boolean): BoxFormat {
  const inPixels = numbers.some((value) => value > LARGEST_FRACTION);
  if (options.boxOrder) return { type: "corners", order: ORDERS[options.boxOrder], inPixels };
  const { type = "unknown", order = [] } = info.boxFormat ?? {};
  if (info.boxFormat && type !== "unknown" && ["", "0,1,2,3"].includes(order.toSorted().join())) {
    return { ...info.boxFormat, order: order.length > 0 ? order : ORDERS.xy };
  }
  if (isUsual && !inPixels && !info.boxFormat) return { type: "corners", order: ORDERS.yx, inPixels };
  const advice = 'Pass boxOrder: "xy" for left, top, right and bottom, or "yx" for top, left, bottom and right';
  throw badOption(
    `${describeOutput("detect", info.name, info)}, and does not say how its corners are ordered. ${advice}`,
  );
}

function decode(detector: Detector, roles: Roles, isUsual: boolean, run: TaskRun, threshold: number): Found {
  const boxes = readOutput(run, roles.boxes);
  const lists = [readOutput(run, roles.classes), readOutput(run, roles.scores)];
  const count = at(readOutput(run, roles.count).data, 0);
  if (
    !Number.isInteger(count) ||
    count < 0 ||
    lists.some(({ data }) => data.length < count || 4 * data.length !== boxes.data.length)
  ) {
    throw badInput(
      `${describeOutput("detect", boxes.name, boxes)}, which does not suit the classes, the scores and a count of ${count}`,
    );
  }
  const rows = rowsFor(count, boxes);
  // Metadata is often written for the wrong one of the two orders, so the numbers have the last word.
  const columns = lists.map(({ data }) => data.subarray(0, rows));
  const classes = columns.find((column) => column.every((value) => Number.isInteger(value) && value >= 0));
  if (!classes) throw badInput("detect: neither of the model's two lists holds classes, which are whole numbers");
  const scores = at(columns, 1 - columns.indexOf(classes));

  const { type, order, inPixels } = formatOf(detector, roles.boxes, boxes.data.subarray(0, 4 * rows), isUsual);
  const { width, height } = inPixels ? { width: 1, height: 1 } : run.input;
  const candidates: Candidate[] = [];
  scores.forEach((score, row) => {
    if (!(score >= threshold)) return;
    const read = (index: number) => at(boxes.data, 4 * row + at(order, index)) * (index % 2 ? height : width);
    const corners = cornersOf(type, read(0), read(1), read(2), read(3));
    candidates.push({ index: at(classes, row), score, row, keypoints: [], ...corners });
  });
  return { candidates };
}

export function finishedHead(detector: Detector): Head | undefined {
  const { outputs } = detector;
  const named = rolesByName(outputs);
  const roles = named ?? rolesByShape(outputs);
  if (!roles) return undefined;
  // The operator gives even its count as a float. Other exporters, which put x first, give an integer.
  const isUsual = roles.count.dtype === "float32" || roles.count.quantization !== undefined;
  return {
    kind: "a model that suppresses its own boxes",
    takes: ["boxOrder"],
    conventions: {},
    threshold: 0.5,
    decode: (run, threshold) => decode(detector, roles, isUsual, run, threshold),
    suppress: byScore,
  };
}
