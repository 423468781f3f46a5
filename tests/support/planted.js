// Models whose outputs are constants, in which a test plants what a detector or a segmenter should be found to say.
import { withFiles } from "./archive.js";
import { node, writeOnnx } from "./onnx.js";
import { modelMetadata, Op, writeModel, writeRoot } from "./tflite.js";

const int = (value) => ({ int: value });
const float = (value) => ({ float: value });
const flag = (value) => ({ byte: Number(value) });

const dtypeOf = (data) => data.constructor.name.toLowerCase().replace(/big|array/g, "");

/** An input that takes pixels as they are. */
export const pixelInput = (width, height) => ({ name: "image", dtype: "uint8", shape: [1, height, width, 3] });

/** An image of one colour. */
export function plainImage(width, height, colour = [255, 255, 255]) {
  return { width, height, data: Uint8Array.from({ length: 4 * width * height }, (_, at) => colour[at % 4] ?? 255) };
}

/**
 * A TFLite file. An output is a tensor as `writeModel` takes it, with the `notes` that its metadata has. `custom` has the
 * custom metadata, and `files` the text of packed files, both by name.
 */
export function plantedTflite(input, outputs, { custom, files, signature } = {}) {
  const tensors = [input];
  const operators = outputs.map(({ data, dtype = dtypeOf(data), ...output }) => {
    const shape = { name: "shape", dtype: "int32", shape: [output.shape.length], data: Int32Array.from(output.shape) };
    const last = tensors.push({ ...output, name: "constant", dtype, data }, shape, { ...output, dtype }) - 1;
    return { op: Op.RESHAPE, inputs: [last - 2, last - 1], outputs: [last] };
  });
  const notes = outputs.map((output) => output.notes ?? {});
  const metadata =
    (custom || outputs.some((output) => output.notes)) && modelMetadata("Planted", input.notes ?? {}, notes, custom);
  const results = operators.map((operator) => operator.outputs[0]);
  const model = writeModel({ tensors, inputs: [0], outputs: results, operators, metadata, signature });
  return files ? withFiles(model, Object.entries(files)) : model;
}

/** An ONNX file, whose input is float32. */
export function plantedOnnx(shape, outputs, metadata) {
  const graph = {
    inputs: [{ name: "images", shape }],
    initializers: outputs.map((output) => ({ ...output, name: `${output.name} constant` })),
    nodes: outputs.map(({ name }) => node("Identity", `${name} constant`, name)),
    outputs: outputs.map(({ name, shape, data, dtype = dtypeOf(data) }) => ({ name, shape, dtype })),
  };
  return writeOnnx(graph, { metadata });
}

/** MediaPipe's DETECTOR_METADATA. Each anchor is `[x, y, width, height]`. */
export function detectorMetadata({ anchors, classes, scales, isLog = true, hasLogits = false, keypoints = 0 }) {
  const sizes = [classes, anchors.length, 4 + 2 * keypoints, 4, keypoints, 2].map(int);
  const decoding = [...sizes, ...scales.map(float), flag(isLog), flag(hasLogits)];
  const fixed = { table: [{ table: [anchors.map((anchor) => anchor.map(float))] }] };
  return { DETECTOR_METADATA: writeRoot(["1.0.0", fixed, { table: decoding }], "V001") };
}

/** MediaPipe's FACE_DETECTOR_METADATA, for anchors of a fixed size and one class. */
export function faceDetectorMetadata({ strides, count, keypoints, scale }) {
  const scales = [undefined, ...[0.1, 0.9, 0.5, 0.5].map(float)];
  const anchors = [int(strides.length), ...scales, Int32Array.from(strides), Float32Array.of(1), flag(true), float(1)];
  const sizes = [1, count, 4 + 2 * keypoints, 0, 4, keypoints, 2].map(int);
  const decoding = [...sizes, ...[scale, scale, scale, scale, 100].map(float), flag(true), flag(true)];
  return { FACE_DETECTOR_METADATA: writeRoot(["1.0.0", { table: anchors }, { table: decoding }], "FD01") };
}

/** MediaPipe's SEGMENTER_METADATA. */
export function segmenterMetadata(activation) {
  return { SEGMENTER_METADATA: writeRoot([{ byte: ["none", "sigmoid", "softmax"].indexOf(activation) }], "V001") };
}

/** Rounds every number in plain data, so that float32's errors do not show. */
export function rounded(value, digits = 3) {
  const round = (_key, each) => (typeof each === "number" ? Number(each.toFixed(digits)) : each);
  return JSON.parse(JSON.stringify(value, round));
}
