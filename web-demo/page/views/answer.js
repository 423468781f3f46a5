// Describes an answer in words and bars, below the picture.
import { barChart } from "./bars.js";
import { element } from "./dom.js";
import { number, percent } from "./format.js";
import { colourOf, placeOf } from "./palette.js";
import { plot } from "./plot.js";

const MOST_STRETCHES = 100;

/** The same few are always shown, so that the rows hold still in video. Each pair of sides is averaged. */
const EXPRESSIONS = {
  Smile: ["mouthSmileLeft", "mouthSmileRight"],
  "Jaw open": ["jawOpen"],
  Blink: ["eyeBlinkLeft", "eyeBlinkRight"],
  "Brows up": ["browOuterUpLeft", "browOuterUpRight"],
  Pucker: ["mouthPucker"],
};

/** @type {(label: string, score: number) => import("./bars.js").Bar} */
const shareBar = (label, score) => ({ label, value: percent(score), length: score });

/** @param {{ label: string, score: number }[]} things the best first */
const ranking = (things) =>
  barChart(
    things.map(({ label, score }, rank) => ({
      ...shareBar(label, score),
      colour: colourOf(rank),
      rank: things.length > 1 ? rank : undefined,
    })),
  );

/** @param {import("../answers.js").Labels} answer */
function describeLabels({ top, areShares, timeline }) {
  if (top.length === 0) return [element("p", "No class scores high enough to be shown.")];
  const chart = barChart(
    top.map(({ label, score }) => (areShares ? shareBar(label, score) : { label, value: number(score) })),
  );
  if (!timeline) return [chart];
  const stretches = timeline.map(({ start, end, label }) => `${start.toFixed(1)}–${end.toFixed(1)} s: ${label}`);
  const rest = stretches.length > MOST_STRETCHES ? ` · and ${stretches.length - MOST_STRETCHES} more` : "";
  return [
    chart,
    element("h3", "Over time"),
    element("p.timeline", stretches.slice(0, MOST_STRETCHES).join(" · ") + rest),
  ];
}

/** @param {import("../answers.js").Landmarks} answer */
function describeLandmarks({ of, found }) {
  if (found.length === 0) {
    return [element("p", `No ${of === "pose" ? "person" : of} was found. Try the webcam, or a closer photo.`)];
  }
  const { blendshapes } = found[0];
  if (!blendshapes) return [ranking(found)];
  const mean = (names) => names.reduce((sum, name) => sum + blendshapes[name], 0) / names.length;
  return [
    ranking(found),
    element("h3", found.length > 1 ? "Blendshapes of face 1" : "Blendshapes"),
    barChart(Object.entries(EXPRESSIONS).map(([label, names]) => shareBar(label, mean(names)))),
  ];
}

/** @param {import("../answers.js").Answer} answer */
export function describe(answer) {
  switch (answer.kind) {
    case "labels":
      return describeLabels(answer);
    case "boxes":
      return answer.boxes.length > 0 ? ranking(answer.boxes) : element("p", "Nothing was found.");
    case "mask":
      return barChart(
        answer.regions.map(({ index, label, share }) => ({
          label,
          value: `${percent(share)} of the picture`,
          length: share,
          colour: answer.alpha ? undefined : colourOf(placeOf(index, answer.regions)),
        })),
      );
    case "landmarks":
      return describeLandmarks(answer);
    case "plot":
      return plot(answer.tensor);
  }
}
