// Draws the picture that a model saw, with its answer.
import { drawBoxes } from "./boxes.js";
import { drawLandmarks } from "./landmarks.js";
import { drawMask } from "./mask.js";

/** @typedef {(point: { x: number, y: number }) => { x: number, y: number }} ToStage from the picture's pixels */

const SIDE = 960;

const OVERLAYS = {
  boxes: ", with the boxes listed below",
  landmarks: ", with the landmarks of what is listed below",
  mask: ", with the mask described below",
};

/**
 * @param {HTMLCanvasElement} canvas
 * @param {import("../../inputs/sources.js").Input | undefined} input
 * @param {import("../../answers.js").Answer} [answer]
 */
export function drawStage(canvas, input, answer) {
  const picture = input?.still;
  canvas.hidden = !picture;
  if (!picture) return;
  const scale = SIDE / Math.max(picture.width, picture.height);
  // Setting a size also resets the context.
  canvas.width = Math.ceil(picture.width * scale);
  canvas.height = Math.ceil(picture.height * scale);
  const context = canvas.getContext("2d");
  // People expect to see themselves as in a mirror. The model gets the frame as it is.
  const isMirrored = input.source === "webcam";
  context.save();
  if (isMirrored) context.setTransform(-1, 0, 0, 1, canvas.width, 0);
  // The model also sees white behind a transparent picture.
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  if (answer?.kind === "mask") drawMask(context, answer);
  context.restore();
  /** @type {ToStage} */
  const toStage = ({ x, y }) => ({ x: isMirrored ? canvas.width - x * scale : x * scale, y: y * scale });
  if (answer?.kind === "boxes") drawBoxes(context, answer, toStage);
  if (answer?.kind === "landmarks") drawLandmarks(context, answer, toStage);
  canvas.setAttribute("aria-label", `The input picture${OVERLAYS[answer?.kind] ?? ""}`);
}
