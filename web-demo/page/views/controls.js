// The controls on the left, which depend on the model and on where its input comes from.
import { byId, element, fill, offer } from "./dom.js";

/** @typedef {"photo" | "webcam" | "generated"} Source */

/**
 * @param {string} name
 * @param {number} example its index, or -1 for the user's own file
 */
export function showChoice(name, example) {
  fill(byId("result-heading"), name);
  [...byId("examples").children].forEach((button, index) =>
    button.setAttribute("aria-pressed", String(index === example)),
  );
  byId("pick-model").classList.toggle("current", example < 0);
  offer(byId("signature"), []);
  byId("range").parentElement.hidden = byId("pattern").parentElement.hidden = true;
  fill(byId("input-note"));
}

/** @param {string[]} ranges the ways to scale pixels, of which the first is then chosen */
export function offerRanges(ranges) {
  fill(
    byId("range"),
    ranges.map((name) => element("option", name)),
  );
}

/**
 * A wrong range gives a wrong answer that looks like any other, so a guess is pointed out beside the answer.
 * @returns {string | undefined}
 */
export function rangeCaveat() {
  if (byId("range").selectedIndex !== 0) return undefined;
  return "The pixel range is a guess: this model does not state its own. If the answer looks wrong, choose another.";
}

/**
 * @param {object} state
 * @param {Source} state.source
 * @param {boolean} state.takesImage
 * @param {boolean} state.generates whether any input is generated
 */
export function showInputControls({ source, takesImage, generates }) {
  for (const button of byId("sources").children) {
    button.setAttribute("aria-pressed", String(button.dataset.source === source));
    button.disabled = !takesImage && button.dataset.source !== "generated";
  }
  byId("pick-photo").hidden = source !== "photo";
  byId("range").parentElement.hidden = source === "generated" || byId("range").length === 0;
  byId("pattern").parentElement.hidden = !generates;
  const notes = [
    !takesImage && "No input of this model is shaped like an image.",
    generates && "Float and quantized inputs follow the pattern, from −1 to 1. Others are zeros, or the word “text”.",
  ];
  fill(byId("input-note"), notes.filter(Boolean).join(" "));
}
