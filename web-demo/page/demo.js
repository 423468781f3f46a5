// What the page does when something is chosen. Each action aborts the one before it, so that a slow model's answer is
// never shown under another's name.
import { hasSound, keep, nextInput, prefer, sourceAmong, stopWebcam } from "./inputs/sources.js";
import { remedyFor } from "./remedies.js";
import { measureSpeeds } from "./speed.js";
import { showPlacement, showSpeeds } from "./views/backends.js";
import { rangeCaveat, showChoice, showInputControls } from "./views/controls.js";
import { showDetails } from "./views/details.js";
import { byId } from "./views/dom.js";
import { failure, showError } from "./views/error.js";
import { showProgress, showResult, showStatus } from "./views/result.js";

/**
 * @typedef {import("./inputs/sources.js").Source} Source
 * @typedef {import("./inputs/sources.js").Input} Input
 * @typedef {{ placement: import("tensorlane").Placement, dispose(): Promise<void> }} Runner A model or a landmarker.
 *
 * @typedef {object} Subject What was chosen under "Model".
 * @property {string} name
 * @property {Source[]} [sources] Those that it takes, which `read` finds out.
 * @property {boolean} [hasOtherInputs] Whether it has inputs that are generated even beside a picture.
 * @property {(options: import("tensorlane").SourceOptions) => Promise<void>} read Fetches its files, and shows what is in them.
 * @property {(options: import("tensorlane").LoadOptions) => Promise<Runner>} load
 * @property {(runner: Runner, input: Input, signal: AbortSignal) => Promise<import("./answers.js").Answer>} answer
 * @property {(input: Input, signal: AbortSignal) => Promise<(runner: Runner) => Promise<unknown>>} trial Gives the run to time.
 */

/** @type {Source[]} what is offered until a model has been read */
const USUAL_SOURCES = ["photo", "webcam", "generated"];

const STATUSES = {
  photo: "The answer for the photo.",
  sound: "The answer for the sound.",
  webcam: "Live from the webcam.",
  generated: "The input is generated, so the answer shows only that the model runs.",
};

/** @type {Subject} */
let subject;
/** @type {Runner | undefined} */
let runner;
/** A model's first run is its slowest. */
let hasRun = false;
let action = new AbortController();

/** @param {{ canRun?: boolean }} [state] */
function showSources({ canRun = true } = {}) {
  const sources = (canRun && subject.sources) || USUAL_SOURCES;
  const source = sourceAmong(sources);
  const generates = canRun && (source === "generated" || Boolean(subject.hasOtherInputs));
  showInputControls({ source, sources: canRun ? sources : [], generates });
}

/** @param {AbortSignal} signal */
async function read(signal) {
  showStatus("Reading the model…", { busy: true });
  /** @param {{ loaded: number, total?: number }} progress */
  function onProgress(progress) {
    if (signal.aborted) return;
    // Only the package's own wasm is left, and its download reports no progress.
    if (progress.loaded === progress.total) showStatus("Opening the model…", { busy: true });
    else showProgress(progress);
  }
  await subject.read({ onProgress, signal });
  signal.throwIfAborted();
}

/** @param {AbortSignal} signal */
async function compile(signal) {
  showStatus("Compiling the model…", { busy: true });
  const loaded = await subject.load({ backend: byId("backend").value, worker: true, signal });
  if (signal.aborted) void loaded.dispose();
  signal.throwIfAborted();
  [runner, hasRun] = [loaded, false];
  showPlacement(runner.placement, byId("backend").value);
}

function dropRunner() {
  void runner?.dispose();
  runner = undefined;
  byId("compare").disabled = true;
  showPlacement();
  showResult();
}

/**
 * @param {Source} source
 * @param {AbortSignal} signal
 * @returns {Promise<Input>} what the model was given
 */
async function runOnce(source, signal) {
  const input = await nextInput(source);
  signal.throwIfAborted();
  const start = performance.now();
  const answer = await subject.answer(runner, input, signal);
  const milliseconds = performance.now() - start;
  signal.throwIfAborted();
  showResult({ input, answer, milliseconds, isFirst: !hasRun, caveat: input.picture && rangeCaveat() });
  hasRun = true;
  showPlacement(runner.placement, byId("backend").value);
  byId("compare").disabled = false;
  return input;
}

/**
 * @param {Input} input
 * @param {AbortSignal} signal
 */
async function compareSpeeds(input, signal) {
  const speeds = [];
  const calledOff = () => showSpeeds([]);
  signal.addEventListener("abort", calledOff);
  showSpeeds(speeds, "Measuring…");
  for await (const speed of measureSpeeds({ subject, run: await subject.trial(input, signal), signal })) {
    speeds.push(speed);
    showSpeeds(speeds, "Measuring…");
  }
  signal.removeEventListener("abort", calledOff);
  showSpeeds(speeds, "A longer bar is faster. Times are medians, and include the trip to the worker.");
}

/**
 * @typedef {object} Request
 * @property {boolean} [compare] whether to time the backends after the first run
 * @property {{ source: Source, name: string }} [given] a file that has just been given as the input
 */

/**
 * Does whichever steps are still to do, and then runs the model: once, or for as long as the webcam is on.
 * @param {AbortSignal} signal
 * @param {Request} request
 */
async function advance(signal, { compare, given }) {
  showSources();
  if (!subject.sources) await read(signal);
  const source = sourceAmong(subject.sources);
  if (source !== "webcam") stopWebcam();
  showSources();
  if (given && given.source !== source) {
    const taken = subject.sources.find((each) => ["photo", "sound"].includes(each));
    const message = `${subject.name} takes ${taken ? `a ${taken}` : "neither a photo nor a sound"}, so ${given.name} was not used.`;
    showError(failure(`This model takes no ${given.source}`, message), { advice: "It is kept for a model that does." });
  }
  if (!runner) await compile(signal);

  showStatus(source === "webcam" ? "Waiting for the webcam…" : "Running…", { busy: true });
  const used = await runOnce(source, signal);
  if (compare) {
    showStatus(source === "webcam" ? "Paused while the backends are timed." : STATUSES[source]);
    await compareSpeeds(used, signal);
  }
  showStatus(STATUSES[source]);
  while (source === "webcam") await runOnce(source, signal);
}

/** @param {Request} [request] */
export function refresh(request = {}) {
  action.abort();
  action = new AbortController();
  const { signal } = action;
  showError();
  advance(signal, request).catch((error) => {
    if (signal.aborted) return;
    // A download may still be under way, and its progress would make the page look busy again.
    action.abort();
    stopWebcam();
    showSources({ canRun: Boolean(runner) });
    showResult();
    showStatus("");
    byId("compare").disabled = true;
    showError(error, remedyFor(error, recompile));
  });
}

export function recompile() {
  dropRunner();
  refresh();
}

/**
 * @param {Subject} chosen
 * @param {number} [example] its place among the examples
 */
export function chooseSubject(chosen, example = -1) {
  dropRunner();
  subject = chosen;
  showChoice(chosen.name, example);
  showDetails();
  showSpeeds([]);
  refresh();
}

export function changeSignature() {
  subject.sources = undefined;
  showSpeeds([]);
  refresh();
}

/**
 * A model that is still being read may take anything.
 * @param {Source} source
 */
export const takes = (source) => subject.sources?.includes(source) ?? true;

/** @param {Source} source */
export function chooseSource(source) {
  if (source === "sound" && !hasSound()) return byId("sound-file").click();
  prefer(source, (error) => {
    chooseSource("photo");
    showError(error);
  });
  refresh();
}

/**
 * @param {"photo" | "sound"} source
 * @param {ImageBitmap | File} content
 * @param {string} name
 */
export function chooseContent(source, content, name) {
  keep(source, content);
  refresh({ given: { source, name } });
}
