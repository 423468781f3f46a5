// Plots a tensor's values against their indices.
import { valuesOf } from "../tensors.js";
import { element } from "./dom.js";
import { count, number, tensorType } from "./format.js";

const [WIDTH, HEIGHT, MARGIN] = [600, 220, 8];
const MOST_DOTS = 64;
const MOST_LISTED = 12;

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function svg(tag, attributes) {
  const created = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) created.setAttribute(name, value);
  return created;
}

/**
 * Gives the lowest and the highest finite value in each of at most WIDTH columns, so that no spike is lost.
 * @param {ArrayLike<number>} values
 */
function columnsOf(values) {
  const length = Math.min(values.length, WIDTH);
  const columns = Array.from({ length }, (_, index) => ({
    x: length > 1 ? index / (length - 1) : 0.5,
    low: Infinity,
    high: -Infinity,
  }));
  let skipped = 0;
  for (let index = 0; index < values.length; index++) {
    const column = columns[Math.floor((index * length) / values.length)];
    if (Number.isFinite(values[index])) {
      column.low = Math.min(column.low, values[index]);
      column.high = Math.max(column.high, values[index]);
    } else skipped++;
  }
  return { columns: columns.filter(({ low, high }) => low <= high), skipped };
}

/**
 * @param {{ x: number, low: number, high: number }[]} columns
 * @param {number} length how many values they stand for
 */
function chart(columns, length) {
  const least = Math.min(...columns.map(({ low }) => low));
  const most = Math.max(...columns.map(({ high }) => high));
  const y = (value) => MARGIN + (HEIGHT - 2 * MARGIN) * (most > least ? (most - value) / (most - least) : 0.5);
  const strokes = columns.map(({ x, low, high }) => `${MARGIN + x * (WIDTH - 2 * MARGIN)} ${y(low)}V${y(high)}`);
  const picture = svg("svg", {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `A plot of ${count(length, "value")}, from ${number(least)} to ${number(most)}`,
  });
  picture.append(svg("path", { d: `M${strokes.join("L")}` }));
  if (length <= MOST_DOTS) picture.append(svg("path", { class: "dots", d: `M${strokes.join("M")}` }));
  return element(
    "div.plot",
    element("div.axis.vertical.note", element("span", number(most)), element("span", number(least))),
    picture,
    element(
      "div.axis.horizontal.note",
      element("span", "0"),
      element("span", "index"),
      element("span", String(length - 1)),
    ),
  );
}

/** @param {import("tensorlane").Tensor} tensor */
export function plot(tensor) {
  const values = tensor.dtype === "string" ? [] : valuesOf(tensor);
  const { columns, skipped } = columnsOf(values);
  // A double cannot hold every 64-bit integer, so those are listed as they are stored.
  const exact = ["string", "int64", "uint64"].includes(tensor.dtype) ? tensor.data : values;
  const listed = Array.from(exact.slice(0, MOST_LISTED), (value) =>
    typeof value === "number" ? number(value) : typeof value === "string" ? JSON.stringify(value) : String(value),
  );
  return [
    columns.length > 0 && values.length > 1 && chart(columns, values.length),
    element(
      "p",
      element(
        "code",
        `${tensorType(tensor)}: ${listed.join(", ") || "empty"}${exact.length > MOST_LISTED ? ", …" : ""}`,
      ),
    ),
    tensor.dtype.startsWith("complex") && element("p.note", "Real and imaginary parts alternate."),
    skipped > 0 && element("p.note", `Not plotted: ${count(skipped, "NaN or infinite value")}.`),
  ];
}
