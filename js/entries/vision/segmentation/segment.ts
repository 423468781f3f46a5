import { quoted } from "../../../errors.js";
import type { Model, Tensor, TensorInfo } from "../../../types.js";
import { isWholeNumber, oneOf, type Rules } from "../../../util/rules.js";
import { at, describeValue } from "../../../util/values.js";
import { badInput, badOption } from "../../shared/errors.js";
import { runningAsUsual } from "../conventions.js";
import type { Job } from "../jobs/job.js";
import type { Size } from "../limits.js";
import { customReader } from "../metadata/table.js";
import { exportOf } from "../metadata/ultralytics.js";
import { checkImageOptions } from "../options.js";
import { performTask } from "../run.js";
import { TASK_RULES } from "../task-options.js";
import type { Activation } from "../task-types.js";
import { describeOutput, floatsOf, labelsFor, outputOf, signatureOf } from "../task.js";
import type { ImageSource } from "../types.js";
import { expandClasses, expandScores, type View } from "./expand.js";
import { gridOf } from "./grid.js";
import { areClasses, type ClassMap, mapOfClasses, mapOfMask, mapOfScores, MOST_CLASSES } from "./maps.js";
import type { Segmentation, SegmentOptions } from "./types.js";

const SEGMENT_RULES: Rules<SegmentOptions> = { ...TASK_RULES, outputLayout: oneOf("nhwc", "nchw") };

/** The schema is MediaPipe's image_segmenter_metadata_schema.fbs. */
const activationOf = customReader("SEGMENTER_METADATA", (root): Activation => {
  const activation = (["none", "sigmoid", "softmax"] as const)[root.byte(0)];
  if (!activation) throw new RangeError("Its activation is unknown");
  return activation;
});

function mapOf(
  model: Pick<Model, "metadata">,
  info: TensorInfo,
  tensor: Tensor,
  input: Size,
  options: SegmentOptions,
): ClassMap {
  const { name } = info;
  const { activation = activationOf(model.metadata), threshold, outputLayout, labels = info.labels } = options;
  const described = describeOutput("segment", name, tensor);
  const data = floatsOf("segment", name, tensor);
  const grid = gridOf("segment", { ...tensor, name, data }, input, { layout: outputLayout, channels: labels?.length });
  const isMask = activation !== undefined || threshold !== undefined || (info.quantization?.scales[0] ?? 1) !== 1;
  const isWhole = !tensor.dtype.includes("float") && !options.activation;
  const holdsClasses = grid.channels === 1 && (isWhole || (!isMask && areClasses(data)));
  if (grid.channels === 1 && !holdsClasses)
    return mapOfMask(described, grid, activation, threshold ?? info.minScore ?? 0.5);
  if (threshold !== undefined)
    throw badOption(`${described}, but the option "threshold" applies only to a single mask`);
  return holdsClasses ? mapOfClasses(described, grid) : mapOfScores(described, grid, activation);
}

function labelsOf(
  { grid, count }: ClassMap,
  given: SegmentOptions["labels"],
  own: TensorInfo["labels"],
): Segmentation["labels"] {
  const labels = given ?? own;
  // A single mask is labelled with its subject only.
  if (grid.channels === 1 && labels?.length === 1) return ["background", ...labels];
  if (!labels) return undefined;
  const needed = count ?? grid.values.reduce((most, value) => Math.max(most, value + 1), labels.length);
  return labelsFor("segment", needed, given, own);
}

/** The classes, and what it takes to work out a class's scores when they are asked for. */
interface Segmented {
  classes: Uint8Array;
  tensor: Tensor;
  view: View;
  labels: Segmentation["labels"];
}

/** @internal Its type would bring the DOM's into the published declarations. */
export const SEGMENT_JOB: Job<SegmentOptions, Segmented> = {
  name: "segment",
  plan(options, models) {
    const model = at(models, 0);
    const exported = exportOf(model.metadata);
    if (exported && exported.task !== "semantic") {
      throw badInput(
        "segment: this YOLO gives no map of classes. If it segments objects, call detect with masks: true",
      );
    }
    const info = outputOf("segment", model, options.output, "masks");
    if (info.calibration)
      throw badInput(`segment: ${quoted(info.name)} has a score calibration, which is not supported for masks`);
    return runningAsUsual(model, options, exported?.conventions ?? {}, ({ outputs, ...view }) => {
      const tensor = outputs[info.name] as Tensor;
      const map = mapOf(model, info, tensor, view.input, options);
      const labels = labelsOf(map, options.labels, info.labels);
      return { classes: expandClasses(map.grid, view, map.threshold), tensor, view, labels };
    });
  },
};

/** Runs a semantic segmenter, and gives the class of each of the upright image's pixels. */
export async function segment(model: Model, image: ImageSource, options: SegmentOptions = {}): Promise<Segmentation> {
  checkImageOptions("segment", options, SEGMENT_RULES);
  const given = { ...options };
  const { classes, tensor, view, labels } = await performTask(SEGMENT_JOB, model, image, given);
  let map: ClassMap | undefined;
  return {
    width: view.width,
    height: view.height,
    classes,
    scores(index) {
      const info = outputOf("segment", signatureOf("segment", model, given.signature), given.output);
      map ??= mapOf(model, info, tensor, view.input, given);
      const last = (map.count ?? labels?.length ?? MOST_CLASSES) - 1;
      if (!isWholeNumber(index, 0, last))
        throw badInput(`scores: the class must be from 0 to ${last}, not ${describeValue(index)}`);
      return expandScores({ ...map.grid, channels: 1, values: map.scoresOf(index) }, view, map.count === undefined);
    },
    ...(labels && { labels }),
  };
}
