// The models that come with the demo. Their files do not say what their pixels and outputs mean, so that is said here.
import { softRegion } from "../answers.js";
import { decodeFaces } from "./blazeface.js";

/**
 * @typedef {object} Example
 * @property {string} name
 * @property {string} summary
 * @property {string} url
 * @property {import("tensorlane/vision").ImageOptions} pixels
 * @property {(
 *   outputs: Record<string, import("tensorlane").Tensor<"float32">>,
 *   picture: { width: number, height: number },
 *   transform: import("tensorlane/vision").ImageTransform,
 * ) => import("../answers.js").Answer} read
 */

/** @type {Example[]} */
export const EXAMPLES = [
  {
    name: "Segmentation",
    summary: "Cuts a person out of the scene",
    url: "assets/segmenter.tflite",
    pixels: { range: [0, 1], fit: "stretch" },
    read({ activation_10: { data, shape } }) {
      const [, height, width] = shape;
      return { kind: "mask", title: "Cut-out", width, height, cutOut: true, ...softRegion(data, "Person") };
    },
  },
  {
    name: "Face detection",
    summary: "Finds faces, with six points each",
    url: "assets/faces.tflite",
    pixels: { range: [-1, 1], fit: "letterbox" },
    read({ regressors, classificators }, { width, height }, { scaleX, scaleY, offsetX, offsetY }) {
      const inPicture = ([x, y]) => [(x - offsetX) / scaleX / width, (y - offsetY) / scaleY / height];
      const boxes = decodeFaces(regressors.data, classificators.data).map(({ score, points }) => {
        const [[left, top], [right, bottom], ...marks] = points.map(inPicture);
        return { left, top, right, bottom, score, label: "Face", points: marks };
      });
      return { kind: "boxes", title: "Faces", boxes };
    },
  },
];
