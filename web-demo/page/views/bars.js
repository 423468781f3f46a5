// A bar chart that is also a list, so that a screen reader can read it.
import { element } from "./dom.js";

/**
 * @typedef {object} Bar
 * @property {string} label
 * @property {number} [rank] from 0. It is shown as the number that the picture has too.
 * @property {string} value
 * @property {number} [length] from 0 to 1. Without it there is no bar.
 * @property {string} [colour]
 * @property {string} [note]
 */

/** @param {Bar} bar */
function track({ length, colour }) {
  const bar = element("div");
  bar.style.width = `${100 * Math.min(Math.max(length, 0), 1)}%`;
  if (colour) bar.style.background = colour;
  return element("div.track", bar);
}

/** @param {Bar} bar */
function name({ label, rank }) {
  const span = element("span", label);
  if (rank !== undefined) span.dataset.number = String(rank + 1);
  return span;
}

/** @param {Bar[]} bars */
export const barChart = (bars) =>
  element(
    "ul.plain.bars",
    bars.map((bar) =>
      element(
        "li",
        name(bar),
        element("b", bar.value),
        bar.length !== undefined && track(bar),
        bar.note && element("small", bar.note),
      ),
    ),
  );
