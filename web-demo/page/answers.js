// Turns the results of the package's tasks, and a model's plain outputs, into what the page shows.
import { calibrate } from "tensorlane/vision";
import { lengthOf, valuesOf } from "./tensors.js";

/**
 * @typedef {import("tensorlane").TensorInfo} TensorInfo
 * @typedef {import("tensorlane").Tensor} Tensor
 *
 * @typedef {object} Labels
 * @property {"labels"} kind
 * @property {{ label: string, score: number }[]} top
 * @property {boolean} areShares
 * @property {{ start: number, end: number, label: string }[]} [timeline] For a sound, the best label of each stretch.
 *
 * @typedef {{ kind: "boxes", boxes: (import("tensorlane/vision").Detection & { label: string })[] }} Boxes
 *
 * @typedef {object} Mask
 * @property {"mask"} kind
 * @property {number} width
 * @property {number} height
 * @property {{ index: number, label: string, share: number }[]} regions The largest come first.
 * @property {Uint8Array} classes For each pixel, the index of a region.
 * @property {Float32Array} [alpha] For a cut-out, how much of each pixel stays.
 *
 * @typedef {object} Landmarks
 * @property {"landmarks"} kind
 * @property {"face" | "hand" | "pose"} of
 * @property {readonly (readonly [number, number])[]} connections
 * @property {(import("tensorlane/landmarks").Subject & { label: string })[]} found
 *
 * @typedef {(Labels | Boxes | Mask | Landmarks | { kind: "plot", tensor: Tensor }) & { note?: string }} Answer
 */

const TOP = 5;
const MOST_REGIONS = 8;

const isShare = (value) => value >= 0 && value <= 1;
const labelOf = (label, index) => label || `Class ${index}`;

/**
 * @param {import("tensorlane/vision").Detection[]} detections
 * @returns {Answer}
 */
export const boxesOf = (detections) => ({
  kind: "boxes",
  boxes: detections.map((each) => ({ ...each, label: labelOf(each.label, each.index) })),
});

/**
 * @param {import("tensorlane/vision").Segmentation} segmentation
 * @returns {Mask & Answer}
 */
export function maskOf({ width, height, classes, labels }) {
  const areas = new Uint32Array(256);
  for (let pixel = 0; pixel < classes.length; pixel++) areas[classes[pixel]]++;
  const regions = Array.from(areas, (area, index) => ({
    index,
    label: labelOf(labels?.[index], index),
    share: area / classes.length,
  }));
  const largest = regions.filter(({ share }) => share > 0).sort((a, b) => b.share - a.share);
  const note = labels
    ? undefined
    : "The model has no labels, so a pixel's class is its number, or its largest channel.";
  return { kind: "mask", width, height, classes, regions: largest.slice(0, MOST_REGIONS), note };
}

/**
 * @param {import("tensorlane/vision").Segmentation} segmentation of a model with one mask
 * @param {string} label
 * @returns {Answer}
 */
export function cutOutOf(segmentation, label) {
  const mask = maskOf(segmentation);
  const share = mask.regions.find(({ index }) => index === 1)?.share ?? 0;
  return { ...mask, regions: [{ index: 1, label, share }], alpha: segmentation.scores(1), note: undefined };
}

/**
 * @param {{ index: number, label?: string, score: number }[]} classes
 * @param {boolean} mayBeShares
 * @returns {Labels}
 */
function bestOf(classes, mayBeShares) {
  const areShares = mayBeShares && classes.every(({ score }) => isShare(score));
  // Quantization leaves most probabilities at 0, and those have no meaningful order.
  const ranked = classes.filter(({ score }) => !areShares || score > 0).sort((a, b) => b.score - a.score);
  const top = ranked.slice(0, TOP).map(({ index, label, score }) => ({ label: labelOf(label, index), score }));
  return { kind: "labels", top, areShares };
}

/**
 * Whether an output is one row of scores.
 * @param {TensorInfo} info
 * @param {Tensor} tensor
 * @param {boolean} mayLackLabels
 */
export function isScores({ labels }, tensor, mayLackLabels) {
  const length = lengthOf(tensor.shape);
  if (/^(string|complex)/.test(tensor.dtype) || length === 0 || !tensor.shape.includes(length)) return false;
  const isList = labels?.length === length || (mayLackLabels && length > 1 && tensor.shape.length <= 2);
  return isList && valuesOf(tensor).every(Number.isFinite);
}

/**
 * @param {TensorInfo} info
 * @param {Tensor} tensor dequantized
 * @returns {Answer}
 */
export function labelsOf(info, tensor) {
  const scores = calibrate(valuesOf(tensor), info);
  const labels = info.labels?.length === scores.length ? info.labels : undefined;
  const classes = Array.from(scores, (score, index) => ({ index, label: labels?.[index], score }));
  const best = bestOf(classes, tensor.dtype.includes("float"));
  return {
    ...best,
    top: best.top.filter(({ score }) => !(score < info.minScore)),
    note: labels ? undefined : "The model has no labels for this output, so these are its largest values, by index.",
  };
}

/**
 * @param {import("tensorlane/audio").AudioWindow[]} windows with the score of every class that counts
 * @returns {Answer}
 */
export function soundsOf(windows) {
  const seconds = windows.reduce((sum, { start, end }) => sum + end - start, 0);
  const means = new Map();
  const timeline = [];
  for (const { start, end, classes } of windows) {
    for (const { index, label, score } of classes) {
      means.set(index, { index, label, score: (means.get(index)?.score ?? 0) + (score * (end - start)) / seconds });
    }
    const label = classes[0] ? labelOf(classes[0].label, classes[0].index) : "Nothing";
    if (timeline.at(-1)?.label === label) timeline.at(-1).end = end;
    else timeline.push({ start, end, label });
  }
  return { ...bestOf([...means.values()], true), timeline, note: "The scores are means over the whole sound." };
}
