// Draws each model's speed over LiteRT.js's as SVG bars, one for each count of threads.

import { threadsTitle } from "./table.js";

const COLOURS = ["#2f6fde", "#e0851f", "#3a9a5c", "#9356c9"];
const [LEFT, WIDTH, TOP, BAR, GAP] = [230, 480, 44, 9, 8];

const label = (x, y, text, anchor = "start") => `<text x="${x}" y="${y}" text-anchor="${anchor}">${text}</text>`;
const bar = (x, y, width, colour) => `<rect x="${x}" y="${y}" width="${width}" height="${BAR}" fill="${colour}"/>`;

export function drawChart({ results }) {
  const rows = results[0].models
    .map(({ name }) => ({
      name,
      speeds: results.map(({ models }) => models.find((each) => each.name === name)?.litert?.speed),
    }))
    .filter(({ speeds }) => speeds.every(Boolean));
  const most = Math.ceil(Math.max(1, ...rows.flatMap(({ speeds }) => speeds)));
  const lengthOf = (speed) => Math.round((WIDTH * speed) / most);
  const pitch = BAR * results.length + GAP;
  const bottom = TOP + pitch * rows.length;

  const legend = results.flatMap(({ threads }, index) => [
    bar(LEFT + 200 + 95 * index, 15, BAR, COLOURS[index % COLOURS.length]),
    label(LEFT + 214 + 95 * index, 24, threadsTitle(threads)),
  ]);
  const bars = rows.flatMap(({ name, speeds }, row) => [
    label(LEFT - 8, TOP + pitch * row + (pitch - GAP) / 2 + 4, name, "end"),
    ...speeds.map((speed, index) =>
      bar(LEFT, TOP + pitch * row + BAR * index, lengthOf(speed), COLOURS[index % COLOURS.length]),
    ),
  ]);
  const grid = Array.from({ length: most + 1 }, (_, speed) => [
    `<path d="M${LEFT + lengthOf(speed)} ${TOP - GAP}V${bottom}" stroke="#222" opacity="${speed === 1 ? 1 : 0.2}"/>`,
    label(LEFT + lengthOf(speed), bottom + 16, `${speed}×`, "middle"),
  ]).flat();
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${LEFT + WIDTH + 24}" height="${bottom + 28}" font-family="sans-serif" font-size="12">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    label(LEFT, 24, "Speed, where LiteRT.js is 1×"),
    ...legend,
    ...bars,
    ...grid,
    "</svg>\n",
  ].join("\n");
}
