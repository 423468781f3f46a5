import { quoted } from "../../../errors.js";
import type { Model, TensorInfo } from "../../../types.js";
import { at } from "../../../util/values.js";
import { badOption } from "../../shared/errors.js";
import { calibrate } from "../calibration.js";
import { runningAsUsual } from "../conventions.js";
import type { Job } from "../jobs/job.js";
import { layoutOf } from "../layout.js";
import { type ImageRun, performTask } from "../run.js";
import { inImage } from "../sampling/view.js";
import { labelsFor } from "../task.js";
import type { ImageSource } from "../types.js";
import { type Candidate, hasArea } from "./candidate.js";
import { anchoredHead } from "./heads/anchored.js";
import { finishedHead } from "./heads/finished.js";
import { type Detector, type Head, unknownForm } from "./heads/head.js";
import { yoloHead } from "./heads/yolo.js";
import { maskIn } from "./masks.js";
import { checkDetectOptions } from "./options.js";
import type { Detection, DetectOptions } from "./types.js";

/** The options that only some heads take. */
const HEAD_OPTIONS = [
  "overlap",
  "output",
  "format",
  "keypointShape",
  "masks",
  "anchors",
  "boxOrder",
  "boxScales",
  "boxSizes",
  "activation",
  "hasBackground",
] as const;

function headOf(detector: Detector): Head {
  const { outputs, options } = detector;
  const head = (options.format ? undefined : (finishedHead(detector) ?? anchoredHead(detector))) ?? yoloHead(detector);
  if (!head) throw unknownForm(outputs);
  const idle = HEAD_OPTIONS.find(
    (key) => options[key] !== undefined && options[key] !== false && !head.takes.includes(key),
  );
  if (idle) throw badOption(`detect: the option ${quoted(idle)} does not apply to ${head.kind}`);
  return head;
}

function calibrated(candidates: readonly Candidate[], info: TensorInfo, threshold: number): Candidate[] {
  const scores = calibrate(
    candidates.map(({ score }) => score),
    info,
    candidates.map(({ index }) => index),
  );
  return candidates
    .map((each, place) => ({ ...each, score: at(scores, place) }))
    .filter(({ score }) => score >= threshold);
}

/** Gives nothing for a box that lies outside of the image, as in a letterbox's bar. */
function placeOf(
  candidate: Candidate,
  { transform, width, height }: ImageRun,
): Pick<Detection, "box" | "keypoints"> | undefined {
  const start = inImage(transform, candidate.left, candidate.top);
  const end = inImage(transform, candidate.right, candidate.bottom);
  const [left, top] = [Math.max(start.x, 0), Math.max(start.y, 0)];
  const [right, bottom] = [Math.min(end.x, width), Math.min(end.y, height)];
  if (!hasArea({ left, top, right, bottom })) return undefined;
  const keypoints = candidate.keypoints.map((point) => ({ ...point, ...inImage(transform, point.x, point.y) }));
  return {
    box: { x: left, y: top, width: right - left, height: bottom - top },
    ...(keypoints.length > 0 && { keypoints }),
  };
}

function labelOf(labels: readonly string[], index: number): string {
  const label = labels[index];
  if (label !== undefined) return label;
  throw badOption(
    `detect: the model found the class ${index}, but there are ${labels.length} labels. Pass "labels" with one for each class`,
  );
}

function detectionsIn(run: ImageRun, head: Head, { outputs, options }: Detector): Detection[] {
  const ownThreshold = outputs.find(({ minScore }) => minScore !== undefined)?.minScore;
  const { threshold = ownThreshold ?? head.threshold, top = Infinity } = options;
  // A calibration can raise any score, so the threshold has to wait for it.
  const calibration = outputs.find((output) => output.calibration);
  const { candidates, classes, maskOf } = head.decode(run, calibration ? -Infinity : threshold);
  const ownLabels = outputs.find((output) => output.labels)?.labels;
  const labels =
    classes === undefined ? (options.labels ?? ownLabels) : labelsFor("detect", classes, options.labels, ownLabels);

  const detections: Detection[] = [];
  for (const candidate of head.suppress(calibration ? calibrated(candidates, calibration, threshold) : candidates)) {
    const place = placeOf(candidate, run);
    if (!place) continue;
    const { index, score } = candidate;
    const mask = options.masks && maskOf && maskIn(place.box, maskOf(candidate), run);
    detections.push({
      index,
      ...(labels && { label: labelOf(labels, index) }),
      score,
      ...place,
      ...(mask && { mask }),
    });
    if (detections.length >= top) break;
  }
  return detections;
}

/** @internal Its type would bring the DOM's into the published declarations. */
export const DETECT_JOB: Job<DetectOptions, Detection[]> = {
  name: "detect",
  plan(options, models) {
    const model = at(models, 0);
    const detector = { ...model, layout: layoutOf(at(model.inputs, 0), options.layout), options };
    const head = headOf(detector);
    return runningAsUsual(model, options, head.conventions, (run) => detectionsIn(run, head, detector));
  },
};

/** Runs an object detector, and gives what it finds, best first. */
export async function detect(model: Model, image: ImageSource, options: DetectOptions = {}): Promise<Detection[]> {
  checkDetectOptions(options);
  return performTask(DETECT_JOB, model, image, options);
}
