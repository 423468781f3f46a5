// Reads a model that suppresses its own boxes, and gives lists of boxes, classes and scores, and their count. TFLite's
// post-processing operator does, in SSD and EfficientDet.
import type { BoxFormat, Tensor, TensorInfo } from "../../../../types.js";
import { at } from "../../../../util/values.js";
import { badInput, badOption } from "../../../shared/errors.js";
import type { ImageRun } from "../../run.js";
import { describeOutput } from "../../task.js";
import { aroundCentre, type Candidate, type Corners } from "../candidate.js";
import { byScore } from "../suppression.js";
import {
  AS_IN_MEDIAPIPE,
  type Detector,
  type Found,
  type Head,
  isCalled,
  LARGEST_FRACTION,
  only,
  type Output,
  readOutput,
  unknownForm,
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

function formatOf({ options }: Detector, { boxes: info, count }: Roles, numbers: Float32Array): BoxFormat {
  const inPixels = numbers.some((value) => value > LARGEST_FRACTION);
  if (options.boxOrder) return { type: "corners", order: ORDERS[options.boxOrder], inPixels };
  const { type = "unknown", order = [] } = info.boxFormat ?? {};
  if (info.boxFormat && type !== "unknown" && ["", "0,1,2,3"].includes(order.toSorted().join())) {
    return { ...info.boxFormat, order: order.length > 0 ? order : ORDERS.xy };
  }
  // TensorFlow's detectors put y first, and give even their count as a float. Those that give an integer differ.
  const isTensorFlow = count.dtype === "float32" || count.quantization !== undefined;
  if (isTensorFlow && !inPixels && !info.boxFormat) return { type: "corners", order: ORDERS.yx, inPixels };
  const advice = 'Pass boxOrder: "xy" for left, top, right and bottom, or "yx" for top, left, bottom and right';
  throw badOption(
    `${describeOutput("detect", info.name, info)}, and does not say how its corners are ordered. ${advice}`,
  );
}

function decode(detector: Detector, roles: Roles, run: ImageRun, threshold: number): Found {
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

  const { type, order, inPixels } = formatOf(detector, roles, boxes.data.subarray(0, 4 * rows));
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
  const declared = rolesByName(outputs) ?? rolesByShape(outputs);
  // Behind an input with a free size, the operator's results have no shapes until it has run.
  if (!declared && (outputs.length !== 4 || outputs.some(({ shape }) => shape !== null))) return undefined;
  return {
    kind: "a model that suppresses its own boxes",
    takes: ["boxOrder"],
    conventions: AS_IN_MEDIAPIPE,
    threshold: 0.5,
    decode(run, threshold) {
      if (declared) return decode(detector, declared, run, threshold);
      const actual = outputs.map((info) => ({ ...info, shape: (run.outputs[info.name] as Tensor).shape }));
      const roles = rolesByShape(actual);
      if (!roles) throw unknownForm(actual);
      return decode(detector, roles, run, threshold);
    },
    suppress: byScore,
  };
}
