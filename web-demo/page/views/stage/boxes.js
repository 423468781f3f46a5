// Draws a detector's boxes and their points.
import { percent } from "../format.js";
import { colourOf } from "../palette.js";
import { drawTags } from "./tags.js";

const LINE = 4;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("../../answers.js").Boxes} answer
 * @param {import("./index.js").ToStage} toStage
 */
export function drawBoxes(context, { boxes }, toStage) {
  const things = boxes.map(({ box: { x, y, width, height }, label, score, keypoints = [] }) => {
    const [a, b] = [toStage({ x, y }), toStage({ x: x + width, y: y + height })];
    const corner = { x: Math.min(a.x, b.x) - LINE / 2, y: a.y - LINE / 2 };
    const box = { ...corner, width: Math.abs(b.x - a.x) + LINE, height: b.y - a.y + LINE };
    return { box, text: `${label} ${percent(score)}`, points: keypoints.map(toStage) };
  });
  context.lineWidth = LINE;
  // The best box is drawn last, and so on top. The tags follow all the boxes, so no line crosses one.
  for (const [rank, { box, points }] of [...things.entries()].reverse()) {
    context.strokeStyle = context.fillStyle = colourOf(rank);
    context.strokeRect(box.x + LINE / 2, box.y + LINE / 2, box.width - LINE, box.height - LINE);
    for (const { x, y } of points) {
      context.beginPath();
      context.arc(x, y, Math.min(box.height / 30, 6), 0, 2 * Math.PI);
      context.fill();
    }
  }
  drawTags(context, things);
}
