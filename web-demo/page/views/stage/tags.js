// Writes a tag beside each thing that was found, where it covers no other tag.
import { printable } from "../dom.js";
import { colourOf } from "../palette.js";

/** @typedef {{ x: number, y: number, width: number, height: number }} Rectangle */

const [HEIGHT, PADDING] = [38, 9];

/**
 * @param {Rectangle} a
 * @param {Rectangle} b
 */
const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/**
 * Lists the places for a tag that touch its box, in order of preference: above it, below it, and then inside it.
 * @param {Rectangle} box
 * @param {number} width
 * @param {HTMLCanvasElement} canvas
 * @returns {Rectangle[]}
 */
function placesAround(box, width, canvas) {
  const bottom = box.y + box.height;
  const within = (value, most) => Math.round(Math.max(Math.min(value, most), 0));
  return [box.y - HEIGHT, bottom, box.y, bottom - HEIGHT].flatMap((y) =>
    [box.x, box.x + box.width - width].map((x) => ({
      x: within(x, canvas.width - width),
      y: within(y, canvas.height - HEIGHT),
      width,
      height: HEIGHT,
    })),
  );
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Rectangle[]} boxes
 * @param {string[]} texts
 * @returns {{ text: string, place?: Rectangle, hidesBox: boolean }[]} A tag for which there is no room has no place.
 */
function arrange(context, boxes, texts) {
  const taken = [];
  return boxes.map((box, rank) => {
    const width = Math.ceil(context.measureText(texts[rank]).width) + 2 * PADDING;
    const free = placesAround(box, width, context.canvas).filter((each) => !taken.some((tag) => overlap(tag, each)));
    // A tag hardly hides a box that is much larger than itself.
    const small = boxes.filter((other) => other !== box && other.height < 6 * HEIGHT);
    const clear = free.find((each) => !small.some((other) => overlap(other, each)));
    const place = clear ?? free[0];
    if (place) taken.push(place);
    return { text: texts[rank], place, hidesBox: !clear };
  });
}

/**
 * In a crowded picture the tags have only their numbers, which the list below explains.
 * @param {CanvasRenderingContext2D} context
 * @param {{ box: Rectangle, text: string }[]} things in the canvas's pixels, the best first
 */
export function drawTags(context, things) {
  context.font = "600 26px system-ui, sans-serif";
  context.textBaseline = "middle";
  const boxes = things.map(({ box }) => box);
  const numbers = things.map((_, rank) => String(rank + 1));
  const texts = things.map(({ text }, rank) => (things.length > 1 ? `${rank + 1}. ` : "") + printable(text));
  const whole = arrange(context, boxes, texts);
  const tags = whole.some(({ hidesBox }) => hidesBox) ? arrange(context, boxes, numbers) : whole;
  for (const [rank, { text, place }] of tags.entries()) {
    if (!place) continue;
    context.fillStyle = colourOf(rank);
    context.fillRect(place.x, place.y, place.width, place.height);
    context.fillStyle = "#10121c";
    context.fillText(text, place.x + PADDING, place.y + HEIGHT / 2 + 1);
  }
}
