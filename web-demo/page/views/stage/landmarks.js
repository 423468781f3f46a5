// Draws landmarks: a face as its mesh of points and its contours, and a hand or a body as a skeleton.
import { colourOf } from "../palette.js";
import { drawTags } from "./tags.js";

/** @typedef {{ x: number, y: number }} Point */

/** A point that is less likely than this to be visible is only the model's guess. */
const LEAST_VISIBILITY = 0.5;
const OUTLINE = "rgb(16 18 28 / 0.55)";
const MARGIN = 12;

/**
 * @param {Point[]} points
 * @returns {import("./tags.js").Rectangle}
 */
function boundsOf(points) {
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [x, y] = [Math.min(...xs) - MARGIN, Math.min(...ys) - MARGIN];
  return { x, y, width: Math.max(...xs) + MARGIN - x, height: Math.max(...ys) + MARGIN - y };
}

/**
 * @param {Point[]} points
 * @param {number} radius
 */
function dotsOf(points, radius) {
  const path = new Path2D();
  for (const { x, y } of points) {
    path.moveTo(x + radius, y);
    path.arc(x, y, radius, 0, 2 * Math.PI);
  }
  return path;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("../../answers.js").Landmarks} answer
 * @param {import("./index.js").ToStage} toStage
 */
export function drawLandmarks(context, { of, connections, found }, toStage) {
  context.lineCap = context.lineJoin = "round";
  /** @type {(path: Path2D, colour: string, width: number) => void} */
  const stroke = (path, strokeStyle, lineWidth) => Object.assign(context, { strokeStyle, lineWidth }).stroke(path);
  const things = found.map(({ landmarks, label }, rank) => {
    const points = landmarks.map((each) => (each.visibility < LEAST_VISIBILITY ? undefined : toStage(each)));
    const visible = points.filter(Boolean);
    const box = boundsOf(visible.length > 0 ? visible : landmarks.map(toStage));
    const lines = new Path2D();
    for (const [from, to] of connections) {
      if (!points[from] || !points[to]) continue;
      lines.moveTo(points[from].x, points[from].y);
      lines.lineTo(points[to].x, points[to].y);
    }
    const size = Math.max(box.width, box.height);
    const width = of === "face" ? Math.max(size / 110, 2) : Math.min(Math.max(size / 90, 2.5), 6);
    const bones = () => {
      stroke(lines, OUTLINE, 1.7 * width);
      stroke(lines, colourOf(rank), width);
    };
    const joints = (radius) => {
      const dots = dotsOf(visible, radius);
      stroke(dots, OUTLINE, 0.7 * radius);
      context.fillStyle = "white";
      context.fill(dots);
    };
    // A face's points are so many that they would hide its contours.
    if (of === "face") joints(size / 190);
    bones();
    if (of !== "face") joints(width);
    return { box, text: label };
  });
  drawTags(context, things);
}
