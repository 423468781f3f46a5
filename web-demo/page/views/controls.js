// The controls on the left, which depend on the model and on where its input comes from.
import { byId, element, fill, offer } from "./dom.js";

/** @typedef {import("../inputs/sources.js").Source} Source */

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
  offer(byId("view"), []);
  offerRanges([]);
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
 * @param {Source} state.source the one in use, or else the one that the next model will get
 * @param {Source[]} state.sources those that the model takes. There are none if it cannot run.
 * @param {boolean} state.generates whether any input is generated
 */
export function showInputControls({ source, sources, generates }) {
  const takesSound = sources.includes("sound");
  for (const button of byId("sources").children) {
    const own = button.dataset.source;
    button.setAttribute("aria-pressed", String(own === source));
    button.disabled = !sources.includes(own);
    button.hidden = own !== "generated" && (own === "sound") !== takesSound;
  }
  byId("pick-photo").hidden = source !== "photo" || sources.length === 0;
  byId("pick-sound").hidden = !takesSound;
  byId("range").parentElement.hidden = source === "generated" || byId("range").length === 0;
  byId("pattern").parentElement.hidden = !generates;
  const notes = [
    sources.length === 0 && "These need a model that runs.",
    sources.length === 1 && "No input of this model is shaped like an image, or has a sample rate.",
    generates && "Float and quantized inputs follow the pattern, from −1 to 1. Others are zeros, or the word “text”.",
  ];
  fill(byId("input-note"), notes.filter(Boolean).join(" "));
}
