// Works out what a model's outputs mean, from their shapes, their metadata and the model's operators.
import { calibrate } from "tensorlane/vision";
import { lengthOf, valuesOf } from "./tensors.js";

/**
 * @typedef {import("tensorlane").Tensor} Tensor
 * @typedef {{ info: import("tensorlane").TensorInfo, tensor: Tensor }} Output
 * @typedef {import("./inputs.js").ImageInput} ImageInput
 *
 * @typedef {{ kind: "labels", top: { label: string, score: number }[], areShares: boolean }} Labels
 * @typedef {{ left: number, top: number, right: number, bottom: number, label: string, score: number, points?: number[][] }} Box
 *   Positions are shares of the picture's width and height.
 * @typedef {{ kind: "boxes", boxes: Box[] }} Boxes
 * @typedef {object} Mask
 * @property {"mask"} kind
 * @property {number} width
 * @property {number} height
 * @property {{ index: number, label: string, share: number }[]} regions The largest come first.
 * @property {ArrayLike<number>} [classes] For each pixel, the index of a region.
 * @property {ArrayLike<number>} [strength] Or else, from 0 to 1, how far it belongs to the only region.
 * @property {boolean} [cutOut] Whether to replace what lies outside, instead of tinting what lies inside.
 * @typedef {(Labels | Boxes | Mask | { kind: "plot", tensor: Tensor }) & { title: string, note?: string }} Answer
 */

const TOP = 5;
const LEAST_SCORE = 0.4;
const LEAST_MASK_SIDE = 8;
const MOST_REGIONS = 8;

const isShare = (value) => value >= 0 && value <= 1;
const isReal = ({ dtype }) => dtype !== "string" && !dtype.startsWith("complex");
const nameOf = ({ info }) => info.metadataName || info.name;
const labelOf = (labels, index) => labels?.[index] || `Class ${index}`;

/**
 * Reads the four outputs of TFLite's detection operator, which converters put in different orders.
 * @param {Output[]} outputs
 * @returns {Answer | undefined}
 */
function readBoxes(outputs) {
  const corners = outputs.find(({ tensor: { shape } }) => shape.length === 3 && shape[0] === 1 && shape[2] === 4);
  const total = outputs.find(({ tensor: { shape } }) => shape.length === 1 && shape[0] === 1);
  const lists = outputs.filter(({ tensor: { shape } }) => String(shape) === `1,${corners?.tensor.shape[1]}`);
  if (outputs.length !== 4 || !corners || !total || lists.length !== 2) return undefined;
  if (outputs.some(({ tensor }) => tensor.dtype !== "float32")) return undefined;

  const found = Math.min(total.tensor.data[0], corners.tensor.shape[1]);
  const whole = lists.filter(({ tensor }) => tensor.data.slice(0, found).every(Number.isInteger));
  const classes = whole.length === 1 ? whole[0] : (whole.find(({ info }) => info.labels) ?? (found === 0 && whole[0]));
  if (!classes) return undefined;
  const { info, tensor } = lists.find((list) => list !== classes);
  const scores = calibrate(tensor.data.slice(0, found), info, classes.tensor.data.slice(0, found));
  const least = info.minScore ?? LEAST_SCORE;

  const boxes = Array.from({ length: found }, (_, index) => {
    const [top, left, bottom, right] = corners.tensor.data.slice(4 * index, 4 * index + 4);
    const label = labelOf(classes.info.labels, classes.tensor.data[index]);
    return { left, top, right, bottom, label, score: scores[index] };
  });
  return {
    kind: "boxes",
    title: "Boxes",
    boxes: boxes.filter(({ score }) => score >= least).sort((a, b) => b.score - a.score),
    note: `Boxes that score under ${Math.round(100 * least)}% are left out.`,
  };
}

/**
 * Reads one row of scores, which either has labels or is an image model's only output.
 * @param {Output} output
 * @param {boolean} mayLackLabels
 * @returns {Answer | undefined}
 */
function readLabels(output, mayLackLabels) {
  const { info, tensor } = output;
  const length = lengthOf(tensor.shape);
  if (!isReal(tensor) || length === 0 || !tensor.shape.includes(length)) return undefined;
  const labels = info.labels?.length === length ? info.labels : undefined;
  if (!labels && !(mayLackLabels && length > 1 && tensor.shape.length <= 2)) return undefined;
  const scores = calibrate(valuesOf(tensor), info);
  if (!scores.every(Number.isFinite)) return undefined;

  const areShares = tensor.dtype.includes("float") && scores.every(isShare);
  const order = Array.from(scores, (_, index) => index).sort((a, b) => scores[b] - scores[a]);
  // Quantization leaves most probabilities at 0, and those have no meaningful order.
  const shown = order.slice(0, TOP).filter((index) => !areShares || scores[index] > 0);
  const top = shown.filter((index) => !(scores[index] < info.minScore));
  return {
    kind: "labels",
    title: `Top labels of ${nameOf(output)}`,
    top: top.map((index) => ({ label: labelOf(labels, index), score: scores[index] })),
    areShares,
    note: labels ? undefined : "The model has no labels for this output, so these are its largest values, by index.",
  };
}

/**
 * @param {ArrayLike<number>} strength
 * @param {string} label
 */
export function softRegion(strength, label) {
  let inside = 0;
  for (let pixel = 0; pixel < strength.length; pixel++) if (strength[pixel] > 0.5) inside++;
  return { strength, regions: [{ index: 0, label, share: inside / strength.length }] };
}

/**
 * @param {ArrayLike<number> & Iterable<number>} classes
 * @param {readonly string[] | undefined} labels
 */
function classRegions(classes, labels) {
  const areas = new Map();
  for (const index of classes) areas.set(index, (areas.get(index) ?? 0) + 1);
  const regions = [...areas].map(([index, area]) => ({
    index,
    label: labelOf(labels, index),
    share: area / classes.length,
  }));
  return { classes, regions: regions.sort((a, b) => b.share - a.share).slice(0, MOST_REGIONS) };
}

/**
 * Gives the channel with the largest value at each pixel (argmax).
 * @param {ArrayLike<number>} values
 * @param {number} channels
 * @param {boolean} channelsFirst
 */
function strongestChannels(values, channels, channelsFirst) {
  const area = values.length / channels;
  const [pixelStep, channelStep] = channelsFirst ? [1, area] : [channels, 1];
  return new Int32Array(area).map((_, pixel) => {
    const start = pixel * pixelStep;
    let best = 0;
    for (let channel = 1; channel < channels; channel++) {
      if (values[start + channel * channelStep] > values[start + best * channelStep]) best = channel;
    }
    return best;
  });
}

/**
 * Reads an output that has the proportions of the input image as a mask.
 * @param {Output} output
 * @param {ImageInput} image
 * @returns {Answer | undefined}
 */
function readMask(output, image) {
  const { info, tensor } = output;
  const [batch, ...sizes] = tensor.shape;
  if (!isReal(tensor) || batch !== 1 || sizes.length < 2 || sizes.length > 3) return undefined;
  if (image.channelsFirst && sizes.length === 3) sizes.push(sizes.shift());
  const [height, width, channels = 1] = sizes;
  const stretch = width / height / (image.width / image.height);
  if (Math.min(width, height) < LEAST_MASK_SIDE || Math.abs(stretch - 1) > 0.05 || channels === 0) return undefined;

  const values = valuesOf(tensor);
  if (!values.every(Number.isFinite)) return undefined;
  const mask = { kind: "mask", title: `Mask of ${nameOf(output)}`, width, height };
  if (channels > 1) {
    const labels = info.labels?.length === channels ? info.labels : undefined;
    const note = `Each pixel is coloured by the largest of its ${channels} channels.`;
    return { ...mask, ...classRegions(strongestChannels(values, channels, image.channelsFirst), labels), note };
  }
  if (!tensor.dtype.includes("float")) return { ...mask, ...classRegions(values, info.labels) };
  if (!values.every(isShare)) return undefined;
  return { ...mask, ...softRegion(values, info.labels?.length === 1 ? info.labels[0] : "Over 0.5") };
}

/**
 * @param {Output} output
 * @returns {Answer}
 */
export const plotOf = (output) => ({ kind: "plot", title: `Values of ${nameOf(output)}`, tensor: output.tensor });

/**
 * Lists every way to show a run's outputs, with the most informative first.
 * @param {Output[]} outputs dequantized
 * @param {{ operators: readonly { name: string }[], image?: ImageInput, hasPicture: boolean }} context
 * @returns {Answer[]}
 */
export function readAnswers(outputs, { operators, image, hasPicture }) {
  const detects = operators.some(({ name }) => name === "TFLite_Detection_PostProcess");
  const readings = detects
    ? [readBoxes(outputs)]
    : [
        ...outputs.map((output) => readLabels(output, Boolean(image) && outputs.length === 1)),
        ...outputs.map((output) => hasPicture && readMask(output, image)),
      ];
  return [...readings.filter(Boolean), ...outputs.map(plotOf)];
}
