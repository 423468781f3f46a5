// Lists the package's tasks that may be able to read a visitor's own model. Each refuses a model that is not its kind.
import { classifyAudio } from "tensorlane/audio";
import { detect, segment } from "tensorlane/vision";
import { boxesOf, maskOf, soundsOf } from "../answers.js";

/**
 * @typedef {object} Task
 * @property {string} title
 * @property {import("tensorlane/vision").ImageOptions} [pixels] How they are scaled, if the page knows.
 * @property {(model: import("tensorlane").Model, content: any, options: object) => Promise<import("../answers.js").Answer>} run
 */

/** What detectors whose input has no fixed size are most often trained at. */
const FREE_DETECTOR_SIDE = 640;

/** @param {import("tensorlane").TensorInfo} info */
export const nameOf = (info) => info.metadataName || info.name;

/** @type {Task} */
export const SOUND_TASK = {
  title: "Top labels",
  run: async (model, sound, options) => soundsOf(await classifyAudio(model, sound, { ...options, top: Infinity })),
};

/**
 * @param {import("tensorlane").Signature} signature
 * @param {import("../inputs/image-input.js").ImageInput} image
 * @returns {Task[]}
 */
export function pictureTasks({ inputs, outputs }, { width, height, channelsFirst }) {
  if (inputs.length > 1) return [];
  const isFree = inputs[0].shape[channelsFirst ? 2 : 1] < 0 && inputs[0].shape[channelsFirst ? 3 : 2] < 0;
  const layout = channelsFirst ? "nchw" : "nhwc";
  const boxes = {
    title: "Boxes",
    run: async (model, picture, options) =>
      boxesOf(
        await detect(model, picture, { ...options, layout, size: isFree ? FREE_DETECTOR_SIDE : [width, height] }),
      ),
  };
  const maps = outputs.filter(({ shape }) => !shape || shape.length > 2);
  const masks = maps.map((info) => ({
    title: `Mask of ${nameOf(info)}`,
    run: async (model, picture, options) =>
      maskOf(await segment(model, picture, { ...options, layout, size: [width, height], output: info.name })),
  }));
  return [boxes, ...masks];
}
