// Tints the regions of a mask, or replaces what lies outside it.
import { placeOf, rgbOf } from "../palette.js";

const TINT = 140;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("../../answers.js").Mask} answer
 */
export function drawMask(context, { width, height, regions, classes, alpha }) {
  const pixels = new ImageData(width, height);
  if (alpha) {
    for (let pixel = 0; pixel < alpha.length; pixel++) pixels.data[4 * pixel + 3] = 255 * alpha[pixel];
  } else {
    const bytes = new Uint8Array(4 * 256);
    for (const { index } of regions) bytes.set([...rgbOf(placeOf(index, regions)), TINT], 4 * index);
    const [colours, painted] = [new Uint32Array(bytes.buffer), new Uint32Array(pixels.data.buffer)];
    for (let pixel = 0; pixel < classes.length; pixel++) painted[pixel] = colours[classes[pixel]];
  }
  const layer = new OffscreenCanvas(width, height);
  layer.getContext("2d").putImageData(pixels, 0, 0);
  const whole = [0, 0, context.canvas.width, context.canvas.height];
  if (alpha) context.globalCompositeOperation = "destination-in";
  context.drawImage(layer, ...whole);
  if (!alpha) return;
  const backdrop = context.createLinearGradient(...whole);
  backdrop.addColorStop(0, "#5146e5");
  backdrop.addColorStop(1, "#2dd4bf");
  context.globalCompositeOperation = "destination-over";
  context.fillStyle = backdrop;
  context.fillRect(...whole);
}
