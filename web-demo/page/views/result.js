// The card in the middle: progress, an error, or the answer.
import { barChart } from "./bars.js";
import { byId, element, fill, offer } from "./dom.js";
import { duration, number, percent, size } from "./format.js";
import { plot } from "./plot.js";
import { colourOf, drawStage, placeOf } from "./stage.js";

/** @typedef {import("../answers.js").Answer} Answer */

const HEADLINES = {
  "fetch-failed": "The model could not be fetched",
  "invalid-model": "This is not a usable model",
  "unsupported-operator": "This model cannot run here",
  "invalid-input": "The model cannot use the input that this page made",
  "backend-unavailable": "The backend is not available",
  "backend-failed": "The backend failed",
  "limit-exceeded": "This model is too large",
  "out-of-memory": "There is not enough memory",
};

/** @type {{ picture?: ImageBitmap | OffscreenCanvas, answers: Answer[] }} */
let shown = { answers: [] };

/** @param {Answer} answer */
function describe(answer) {
  switch (answer.kind) {
    case "labels":
      if (answer.top.length === 0) return element("p", "No class scores high enough to be shown.");
      return barChart(
        answer.top.map(({ label, score }) =>
          answer.areShares ? { label, value: percent(score), length: score } : { label, value: number(score) },
        ),
      );
    case "boxes":
      if (answer.boxes.length === 0) return element("p", "Nothing was found.");
      return barChart(
        answer.boxes.map(({ label, score }, rank) => ({
          label,
          value: percent(score),
          length: score,
          colour: colourOf(rank),
        })),
      );
    case "mask":
      return barChart(
        answer.regions.map(({ index, label, share }) => ({
          label,
          value: `${percent(share)} of the picture`,
          length: share,
          colour: answer.cutOut ? undefined : colourOf(placeOf(index, answer.regions)),
        })),
      );
    case "plot":
      return plot(answer.tensor);
  }
}

/** Draws the last run's result in the view that is chosen. */
export function showView() {
  const answer = shown.answers[byId("view").selectedIndex];
  drawStage(byId("stage"), shown.picture, answer);
  fill(byId("answer"), answer && describe(answer), answer?.note && element("p.note", answer.note));
  byId("answer").dataset.kind = answer?.kind ?? "";
}

/**
 * Shows a run's answer, or without arguments clears it.
 * @param {object} [result]
 * @param {ImageBitmap | OffscreenCanvas} [result.picture]
 * @param {Answer[]} [result.answers]
 * @param {number} [result.milliseconds]
 * @param {boolean} [result.isFirst] whether this was the model's first run
 * @param {string} [result.caveat]
 */
export function showResult({ picture, answers = [], milliseconds, isFirst, caveat } = {}) {
  shown = { picture, answers };
  fill(byId("caveat"), caveat);
  offer(
    byId("view"),
    answers.map(({ title }) => title),
  );
  fill(
    byId("timing"),
    milliseconds !== undefined && `${isFirst ? "First run" : "Last run"}: ${duration(milliseconds)}`,
  );
  showView();
}

/**
 * @param {string} text
 * @param {{ busy?: boolean }} [options]
 */
export function showStatus(text, { busy = false } = {}) {
  // A screen reader announces every change, and with the webcam each frame has the same status.
  if (byId("status").textContent !== text) fill(byId("status"), text);
  byId("result").setAttribute("aria-busy", String(busy));
  byId("progress").hidden = !busy;
  byId("progress").removeAttribute("value");
  if (busy) fill(byId("timing"));
}

/** @param {{ loaded: number, total?: number }} progress */
export function showProgress({ loaded, total }) {
  fill(byId("timing"), total ? `${size(loaded)} of ${size(total)}` : size(loaded));
  if (total) byId("progress").value = loaded / total;
}

/**
 * Shows an error, or without arguments clears it.
 * @param {{ message: string, code?: string, headline?: string }} [error]
 * @param {() => void} [retry]
 */
export function showError(error, retry) {
  if (!error) return void fill(byId("error"));
  const headline = error.headline ?? HEADLINES[error.code] ?? "Something went wrong";
  fill(
    byId("error"),
    element("b", headline),
    element("p", error.message),
    typeof error.code === "string" && element("p", element("code", error.code)),
    retry && Object.assign(element("button", "Try again"), { onclick: retry }),
  );
}
