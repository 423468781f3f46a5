// Shows what is inside a model: its metadata, inputs, outputs, labels and operators.
import { byId, element, fill } from "./dom.js";
import { count, number, size, tensorType } from "./format.js";

const MOST_LABELS = 5000;

/** @param {readonly string[]} labels */
function labelList(labels) {
  const list = element(
    "ol.values",
    labels.slice(0, MOST_LABELS).map((label) => element("li", label)),
  );
  return element(
    "details",
    element("summary", count(labels.length, "label")),
    Object.assign(list, { start: 0, tabIndex: 0 }),
    labels.length > MOST_LABELS && element("small", `These are the first ${MOST_LABELS}.`),
  );
}

/** @param {import("tensorlane").Quantization} quantization */
const describeQuantization = ({ scales, zeroPoints, axis }) =>
  scales.length === 1
    ? `Scale ${number(scales[0])}, zero point ${zeroPoints[0]}`
    : `${scales.length} scales along axis ${axis}`;

/** @param {import("tensorlane").TensorInfo} info */
function tensorRow(info) {
  const { name, metadataName, quantization, normalization, labels } = info;
  return element(
    "li",
    element("b", name || "(no name)"),
    metadataName && metadataName !== name && ` (${metadataName})`,
    element("div", element("code", tensorType(info))),
    quantization && element("small", describeQuantization(quantization)),
    normalization &&
      element(
        "small",
        `Mean ${normalization.mean.map(number).join(", ")}; std ${normalization.std.map(number).join(", ")}`,
      ),
    labels && labelList(labels),
  );
}

/** @param {import("tensorlane").OperatorInfo} operator */
const operatorChip = ({ name, count, supported }) =>
  element(supported ? "li" : "li.unsupported", element("code", `${name} ×${count}`), !supported && " not supported");

/**
 * @typedef {object} Details
 * @property {Blob} file
 * @property {import("tensorlane").ModelInfo} info
 * @property {import("tensorlane").Signature} [signature] By default it is the first.
 * @property {string} [title]
 */

/** @param {Details} details */
function section({ file, info, signature = info, title = "Inside the model" }) {
  const { metadata = { files: {} }, operators } = info;
  const facts = [metadata.name, metadata.version, metadata.author, metadata.license, size(file.size)];
  const files = Object.keys(metadata.files);
  const column = (heading, list) => element("div", element("h3", heading), list);
  return element(
    "div",
    element("div.title", element("h2", title), element("span.note", facts.filter(Boolean).join(" · "))),
    metadata.description && element("p", metadata.description),
    files.length > 0 && element("p.note", `Packed with it: ${files.join(", ")}`),
    element(
      "div.columns",
      column("Inputs", element("ul.plain", signature.inputs.map(tensorRow))),
      column("Outputs", element("ul.plain", signature.outputs.map(tensorRow))),
      column("Operators", element("ul.plain.chips", operators.map(operatorChip))),
    ),
  );
}

/**
 * Shows the details of some models, or without any hides the card.
 * @param {Details[]} [models]
 */
export function showDetails(models = []) {
  byId("details").hidden = models.length === 0;
  fill(byId("details"), models.map(section));
}
