// What the page does when something is chosen. Each action aborts the one before it, so that a slow model's answer is
// never shown under another's name.
import { loadModel } from "tensorlane";
import { plotOf, readAnswers } from "./answers.js";
import { EXAMPLES } from "./examples/index.js";
import { findImageInput, makeInputs, RANGES, rangesFor } from "./inputs.js";
import { openModel } from "./open.js";
import { fetchPhoto, readPhoto, startWebcam } from "./pictures.js";
import { measureSpeeds } from "./speed.js";
import { showPlacement, showSpeeds } from "./views/backends.js";
import { offerRanges, rangeCaveat, showChoice, showInputControls } from "./views/controls.js";
import { showDetails } from "./views/details.js";
import { byId, offer } from "./views/dom.js";
import { showError, showProgress, showResult, showStatus } from "./views/result.js";

/**
 * A chosen model. Its other members are added as it is read and compiled.
 * @typedef {object} Subject
 * @property {File | string} source
 * @property {import("./examples/index.js").Example} [example]
 * @property {Record<string, File>} [externalData] The files that were chosen with it.
 * @property {Blob} [file]
 * @property {import("tensorlane").ModelInfo} [info]
 * @property {import("tensorlane").Signature & { name?: string, image?: import("./inputs.js").ImageInput }} [signature]
 * @property {import("tensorlane").Model} [model]
 * @property {boolean} [hasRun] A model's first run is its slowest.
 */

/** @type {Subject} */
let subject;
/** @type {import("./views/controls.js").Source} */
let source = "photo";
/** @type {ImageBitmap | undefined} */
let photo;
/** @type {import("./pictures.js").Webcam | undefined} */
let webcam;
let action = new AbortController();

const STATUSES = {
  photo: "The answer for the photo.",
  webcam: "Live from the webcam.",
  generated: "The input is generated, so the answer shows only that the model runs.",
};

/** @param {AbortSignal} signal */
async function read(signal) {
  showStatus(subject.example ? "Downloading the model…" : "Reading the model…", { busy: true });
  /** @param {{ loaded: number, total?: number }} progress */
  function onProgress(progress) {
    if (signal.aborted) return;
    // Only the package's own wasm is left, and its download reports no progress.
    if (progress.loaded === progress.total) showStatus("Opening the model…", { busy: true });
    else showProgress(progress);
  }
  const opened = await openModel(subject.source, { externalData: subject.externalData, onProgress, signal });
  signal.throwIfAborted();
  Object.assign(subject, opened);
  offer(byId("signature"), Object.keys(opened.info.signatures));
}

/** @param {AbortSignal} signal */
async function readSignature(signal) {
  const name = Object.keys(subject.info.signatures)[byId("signature").selectedIndex];
  const { inputs, outputs } = name === undefined ? subject.info : subject.info.signatures[name];
  const image = findImageInput(inputs);
  const ranges = subject.example ? [] : await rangesFor(image);
  signal.throwIfAborted();
  subject.signature = { name, inputs, outputs, image };
  offerRanges(ranges);
  showDetails(subject, subject.signature);
}

/** @param {AbortSignal} signal */
async function compile(signal) {
  const { file, externalData, info } = subject;
  // The only option that can be wrong is the list of files, and the message names those that are missing.
  if (info.problem?.code === "invalid-option")
    throw new Error(
      info.problem.message.replace(/ The option "externalData".*/s, " Choose or drop all its files together."),
    );
  if (info.problem) throw info.problem;
  showStatus("Compiling the model…", { busy: true });
  const model = await loadModel(file, { externalData, backend: byId("backend").value, worker: true, signal });
  if (signal.aborted) void model.dispose();
  signal.throwIfAborted();
  Object.assign(subject, { model, hasRun: false });
  showPlacement(model.placement, byId("backend").value);
}

function dropModel() {
  void subject?.model?.dispose();
  if (subject) subject.model = undefined;
  byId("compare").disabled = true;
  showPlacement();
  showResult();
}

function stopWebcam() {
  webcam?.stop();
  webcam = undefined;
}

/**
 * Goes back to the photo, and says why.
 * @param {Error} error
 */
function loseWebcam(error) {
  chooseSource("photo");
  showError(error);
}

/**
 * @param {import("./views/controls.js").Source} from
 * @param {AbortSignal} signal
 * @returns {Promise<() => ImageBitmap | OffscreenCanvas | undefined>} the function that gives each picture
 */
async function openPictures(from, signal) {
  if (from === "generated") return () => undefined;
  if (from === "photo") {
    if (!photo) {
      const bundled = await fetchPhoto("assets/astronaut.jpg");
      photo ??= bundled;
    }
    return () => photo;
  }
  if (!webcam) {
    showStatus("Waiting for the webcam…", { busy: true });
    const started = await startWebcam(loseWebcam).catch((error) => signal.aborted || loseWebcam(error));
    if (signal.aborted) started?.stop?.();
    signal.throwIfAborted();
    webcam = started;
  }
  return webcam.frame;
}

/**
 * @param {ImageBitmap | OffscreenCanvas | undefined} picture
 * @param {AbortSignal} signal
 * @returns {Promise<import("tensorlane").Inputs>} what the model was given
 */
async function runOnce(picture, signal) {
  const { model, example, info, signature } = subject;
  const { image } = signature;
  const pixels = example?.pixels ?? { fit: "stretch", ...RANGES[byId("range").value] };
  const { inputs, transform } = await makeInputs(signature.inputs, {
    pattern: byId("pattern").value,
    image,
    picture,
    pixels,
  });
  const start = performance.now();
  const tensors = await model.run(inputs, { signature: signature.name, dequantize: true, signal });
  const milliseconds = performance.now() - start;
  signal.throwIfAborted();

  const outputs = signature.outputs.map((info) => ({ info, tensor: tensors[info.name] }));
  const answers =
    example && picture
      ? [example.read(tensors, picture, transform), ...outputs.map(plotOf)]
      : readAnswers(outputs, { operators: info.operators, image, hasPicture: Boolean(picture) });
  showResult({ picture, answers, milliseconds, isFirst: !subject.hasRun, caveat: picture && rangeCaveat() });
  subject.hasRun = true;
  showPlacement(model.placement, byId("backend").value);
  byId("compare").disabled = false;
  return inputs;
}

/**
 * @param {import("tensorlane").Inputs} inputs
 * @param {AbortSignal} signal
 */
async function compareSpeeds(inputs, signal) {
  const speeds = [];
  const calledOff = () => showSpeeds([]);
  signal.addEventListener("abort", calledOff);
  showSpeeds(speeds, "Measuring…");
  for await (const speed of measureSpeeds(subject, inputs, { signature: subject.signature.name, signal })) {
    speeds.push(speed);
    showSpeeds(speeds, "Measuring…");
  }
  signal.removeEventListener("abort", calledOff);
  showSpeeds(speeds, "A longer bar is faster. Times are medians, and include the trip to the worker.");
}

/**
 * Does whichever steps are still to do, and then runs the model: once, or for as long as the webcam is on.
 * @param {AbortSignal} signal
 * @param {boolean} compare whether to time the backends after the first run
 */
async function advance(signal, compare) {
  if (!subject.info) await read(signal);
  if (!subject.signature) await readSignature(signal);
  const { image, inputs } = subject.signature;
  const from = image ? source : "generated";
  showInputControls({ source: from, takesImage: Boolean(image), generates: from === "generated" || inputs.length > 1 });
  if (from !== "webcam") stopWebcam();
  if (!subject.model) await compile(signal);

  const nextPicture = await openPictures(from, signal);
  signal.throwIfAborted();
  showStatus("Running…", { busy: true });
  await subject.model.reset();
  signal.throwIfAborted();
  const used = await runOnce(nextPicture(), signal);
  if (compare) {
    showStatus(from === "webcam" ? "Paused while the backends are timed." : STATUSES[from]);
    await compareSpeeds(used, signal);
  }
  showStatus(STATUSES[from]);
  while (from === "webcam") {
    await new Promise(requestAnimationFrame);
    signal.throwIfAborted();
    await runOnce(nextPicture(), signal);
  }
}

/** @param {{ compare?: boolean }} [options] */
export function refresh({ compare = false } = {}) {
  action.abort();
  action = new AbortController();
  const { signal } = action;
  showError();
  advance(signal, compare).catch((error) => {
    if (signal.aborted) return;
    // A download may still be under way, and its progress would make the page look busy again.
    action.abort();
    stopWebcam();
    showResult();
    showStatus("");
    byId("compare").disabled = true;
    const mayPass = ["fetch-failed", "backend-unavailable", "backend-failed"].includes(error.code);
    showError(error, mayPass ? recompile : undefined);
  });
}

export function recompile() {
  dropModel();
  refresh();
}

/**
 * @param {File | import("./examples/index.js").Example} chosen
 * @param {File[]} [others] among which a model's external data may be
 */
export function chooseModel(chosen, others = []) {
  dropModel();
  const externalData = Object.fromEntries(others.map((file) => [file.name, file]));
  subject = chosen instanceof File ? { source: chosen, externalData } : { source: chosen.url, example: chosen };
  showChoice(chosen.name, EXAMPLES.indexOf(chosen));
  showDetails();
  showSpeeds([]);
  refresh();
}

export function changeSignature() {
  subject.signature = undefined;
  showSpeeds([]);
  refresh();
}

/** @param {import("./views/controls.js").Source} chosen */
export function chooseSource(chosen) {
  source = chosen;
  if (source !== "webcam") stopWebcam();
  refresh();
}

/** @param {File} file */
export async function choosePhoto(file) {
  try {
    photo = await readPhoto(file);
    chooseSource("photo");
  } catch (error) {
    showError(error);
  }
}
