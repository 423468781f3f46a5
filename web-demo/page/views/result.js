// The card in the middle: progress, and then the answer.
import { describe } from "./answer.js";
import { byId, element, fill } from "./dom.js";
import { duration, size } from "./format.js";
import { drawStage } from "./stage/index.js";

/**
 * Shows a run's answer, or without arguments clears it.
 * @param {object} [result]
 * @param {import("../inputs/sources.js").Input} [result.input]
 * @param {import("../answers.js").Answer} [result.answer]
 * @param {number} [result.milliseconds] from the input to the answer
 * @param {boolean} [result.isFirst] whether this was the model's first run
 * @param {string} [result.caveat]
 */
export function showResult({ input, answer, milliseconds, isFirst, caveat } = {}) {
  fill(byId("caveat"), caveat);
  fill(byId("timing"), milliseconds !== undefined && `${isFirst ? "First" : "Last"} answer: ${duration(milliseconds)}`);
  drawStage(byId("stage"), input, answer);
  fill(byId("answer"), answer && describe(answer), answer?.note && element("p.note", answer.note));
  byId("answer").dataset.kind = answer?.kind ?? "";
  byId("view").parentElement.hidden = !answer || byId("view").length < 2;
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
  showStatus("Downloading the model…", { busy: true });
  fill(byId("timing"), total ? `${size(loaded)} of ${size(total)}` : size(loaded));
  if (total) byId("progress").value = loaded / total;
}
