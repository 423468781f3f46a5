// Draws the picture that a model saw, with its boxes or its mask.
import { printable } from "./dom.js";
import { percent } from "./format.js";

const SIDE = 960;
const PALETTE = [
  [45, 212, 191],
  [251, 146, 60],
  [244, 114, 182],
  [250, 204, 21],
  [96, 165, 250],
  [163, 230, 53],
  [192, 132, 252],
  [248, 113, 113],
];

/** @param {number} place */
export const colourOf = (place) => `rgb(${PALETTE[place % PALETTE.length].join(" ")})`;

/**
 * Gives a region's place in the palette. It goes by class and not by size, or two regions would swap colours as they
 * move in video.
 * @param {number} index
 * @param {{ index: number }[]} regions
 */
export const placeOf = (index, regions) => regions.filter((region) => region.index < index).length;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("../answers.js").Boxes} answer
 */
function drawBoxes(context, { boxes }) {
  const { width, height } = context.canvas;
  context.lineWidth = 5;
  context.font = "600 28px system-ui, sans-serif";
  context.textBaseline = "middle";
  // The best box is drawn last, and so on top. The labels follow all the boxes, so no line crosses one.
  const worstFirst = [...boxes.entries()].reverse();
  for (const [rank, { left, top, right, bottom, points = [] }] of worstFirst) {
    context.strokeStyle = context.fillStyle = colourOf(rank);
    context.strokeRect(left * width, top * height, (right - left) * width, (bottom - top) * height);
    for (const [x, y] of points) {
      context.beginPath();
      context.arc(x * width, y * height, 6, 0, 2 * Math.PI);
      context.fill();
    }
  }
  for (const [rank, { left, top, label, score }] of worstFirst) {
    context.fillStyle = colourOf(rank);
    const text = `${printable(label)} ${percent(score)}`;
    const length = context.measureText(text).width + 20;
    const [x, y] = [Math.max(Math.min(left * width - 2.5, width - length), 0), Math.max(top * height - 42, 0)];
    context.fillRect(x, y, length, 42);
    context.fillStyle = "#10121c";
    context.fillText(text, x + 10, y + 22);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("../answers.js").Mask} answer
 */
function drawMask(context, { width, height, regions, classes, strength, cutOut }) {
  const pixels = new ImageData(width, height);
  const colours = new Map(regions.map(({ index }) => [index, PALETTE[placeOf(index, regions) % PALETTE.length]]));
  for (let pixel = 0; pixel < width * height; pixel++) {
    const colour = colours.get(classes ? classes[pixel] : 0);
    if (!colour) continue;
    pixels.data.set(colour, 4 * pixel);
    pixels.data[4 * pixel + 3] = (cutOut ? 255 : 140) * (strength ? strength[pixel] : 1);
  }
  const layer = new OffscreenCanvas(width, height);
  layer.getContext("2d").putImageData(pixels, 0, 0);
  const whole = [0, 0, context.canvas.width, context.canvas.height];
  if (cutOut) context.globalCompositeOperation = "destination-in";
  context.drawImage(layer, ...whole);
  if (!cutOut) return;
  const backdrop = context.createLinearGradient(...whole);
  backdrop.addColorStop(0, "#5146e5");
  backdrop.addColorStop(1, "#2dd4bf");
  context.globalCompositeOperation = "destination-over";
  context.fillStyle = backdrop;
  context.fillRect(...whole);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {ImageBitmap | OffscreenCanvas | undefined} picture
 * @param {import("../answers.js").Answer} [answer]
 */
export function drawStage(canvas, picture, answer) {
  canvas.hidden = !picture;
  if (!picture) return;
  const scale = SIDE / Math.max(picture.width, picture.height);
  // Setting a size also resets the context.
  canvas.width = Math.ceil(picture.width * scale);
  canvas.height = Math.ceil(picture.height * scale);
  const context = canvas.getContext("2d");
  // The model also sees white behind a transparent picture.
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  if (answer?.kind === "boxes") drawBoxes(context, answer);
  if (answer?.kind === "mask") drawMask(context, answer);
  const overlay = { boxes: ", with the boxes listed below", mask: ", with the mask described below" }[answer?.kind];
  canvas.setAttribute("aria-label", `The input picture${overlay ?? ""}`);
}
