// Keeps the visitor's choice of input. The camera is on from a press of its button until the first moment at which no
// model uses it, and nothing else starts it.
import { fetchPhoto } from "./photo.js";
import { startWebcam } from "./webcam.js";

/**
 * @typedef {"photo" | "webcam" | "sound" | "generated"} Source
 *
 * @typedef {object} Input
 * @property {Source} source
 * @property {ImageBitmap | HTMLVideoElement} [picture] What a task is given. A video moves on, so pass it at once.
 * @property {ImageBitmap | OffscreenCanvas} [still] The same picture, on which the answer is drawn.
 * @property {File} [sound]
 */

/** @type {{ photo?: ImageBitmap, sound?: File }} */
const kept = {};
let prefersGenerated = false;
/** @type {Promise<import("./webcam.js").Webcam> | undefined} */
let webcam;

export function stopWebcam() {
  webcam?.then(({ stop }) => stop()).catch(() => undefined);
  webcam = undefined;
}

/**
 * @param {Source} source
 * @param {(error: Error) => void} [onLost] is called if the camera cannot be had, or stops by itself
 */
export function prefer(source, onLost) {
  prefersGenerated = source === "generated";
  if (source !== "webcam") return stopWebcam();
  if (webcam) return;
  const lose = (error) => webcam === starting && onLost(error);
  const starting = (webcam = startWebcam(lose));
  starting.catch(lose);
}

/**
 * @param {"photo" | "sound"} source
 * @param {ImageBitmap | File} content
 */
export function keep(source, content) {
  kept[source] = content;
  prefer(source);
}

export const hasSound = () => Boolean(kept.sound);

/**
 * @param {Source[]} sources those that a model takes
 * @returns {Source} the one that it gets
 */
export function sourceAmong(sources) {
  const wishes = [webcam && "webcam", prefersGenerated && "generated", "photo", kept.sound && "sound"];
  return wishes.find((wish) => sources.includes(wish)) ?? "generated";
}

/**
 * Waits for a source's next input.
 * @param {Source} source
 * @returns {Promise<Input>}
 */
export async function nextInput(source) {
  if (source === "webcam") return { source, ...(await (await webcam).nextFrame()) };
  if (source !== "photo") return { source, sound: source === "sound" ? kept.sound : undefined };
  if (!kept.photo) {
    const bundled = await fetchPhoto("assets/astronaut.jpg");
    kept.photo ??= bundled;
  }
  return { source, picture: kept.photo, still: kept.photo };
}
