import { at } from "../../../util/values.js";
import { sigmoid } from "../../vision/task.js";
import { angleOf, boundsOf, pointAt, type Points, squared } from "../regions.js";
import { type Kind, startsWith } from "./kind.js";

const MESH = 468;
/** The mesh, and five points for each iris. */
export const WITH_IRISES = 478;

// The model with attention gives these landmarks of the mesh again, more finely. The eyes are named as the person has them.
const LIPS = [
  61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291, 185, 40, 39, 37, 0, 267, 269, 270, 409, 78, 95, 88, 178, 87, 14,
  317, 402, 318, 324, 308, 191, 80, 81, 82, 13, 312, 311, 310, 415, 76, 77, 90, 180, 85, 16, 315, 404, 320, 307, 306,
  184, 74, 73, 72, 11, 302, 303, 304, 408, 62, 96, 89, 179, 86, 15, 316, 403, 319, 325, 292, 183, 42, 41, 38, 12, 268,
  271, 272, 407,
];
const RIGHT_EYE = [
  33, 7, 163, 144, 145, 153, 154, 155, 133, 246, 161, 160, 159, 158, 157, 173, 130, 25, 110, 24, 23, 22, 26, 112, 243,
  247, 30, 29, 27, 28, 56, 190, 226, 31, 228, 229, 230, 231, 232, 233, 244, 113, 225, 224, 223, 222, 221, 189, 35, 124,
  46, 53, 52, 65, 143, 111, 117, 118, 119, 120, 121, 128, 245, 156, 70, 63, 105, 66, 107, 55, 193,
];
const LEFT_EYE = [
  263, 249, 390, 373, 374, 380, 381, 382, 362, 466, 388, 387, 386, 385, 384, 398, 359, 255, 339, 254, 253, 252, 256,
  341, 463, 467, 260, 259, 257, 258, 286, 414, 446, 261, 448, 449, 450, 451, 452, 453, 464, 342, 445, 444, 443, 442,
  441, 413, 265, 353, 276, 283, 282, 295, 372, 340, 346, 347, 348, 349, 350, 357, 465, 383, 300, 293, 334, 296, 336,
  285, 417,
];
const RIGHT_IRIS = [468, 469, 470, 471, 472];
const LEFT_IRIS = [473, 474, 475, 476, 477];
const REFINED = [LIPS, RIGHT_EYE, LEFT_EYE, RIGHT_IRIS, LEFT_IRIS];

/** An eye's first landmarks are those of its lids. */
const LID_POINTS = 16;

function refined([mesh, ...parts]: readonly Float32Array[]): Points {
  const points = new Float32Array(3 * WITH_IRISES);
  points.set(mesh as Float32Array);
  REFINED.forEach((indices, part) => {
    indices.forEach((landmark, index) => {
      points.set(at(parts, part).subarray(2 * index, 2 * index + 2), 3 * landmark);
    });
  });
  for (const [iris, eye] of [
    [RIGHT_IRIS, RIGHT_EYE],
    [LEFT_IRIS, LEFT_EYE],
  ] as const) {
    const depth =
      eye.slice(0, LID_POINTS).reduce((sum, landmark) => sum + at(points, 3 * landmark + 2), 0) / LID_POINTS;
    for (const landmark of iris) points[3 * landmark + 2] = depth;
  }
  return points;
}

const hasAttention = (sizes: readonly number[]) =>
  startsWith(sizes, 3 * MESH, ...REFINED.map(({ length }) => 2 * length), 1);

/** Gives the two lines from one corner of a mouth or an eye to the other. The list has the lower line, and then the upper one's inner points. */
function outlineAt(indices: readonly number[], start: number, lower: number): number[][] {
  const [first, last] = [at(indices, start), at(indices, start + lower - 1)];
  return [indices.slice(start, start + lower), [first, ...indices.slice(start + lower, start + 2 * lower - 2), last]];
}

export const FACE: Kind = {
  plural: "faces",
  detector: {
    keypoints: 6,
    ranges: { 128: [-1, 1], 192: [-1, 1] },
    overlap: 0.5,
    regionOf: (box, eyes) => squared({ ...box, angle: angleOf(at(eyes, 0), at(eyes, 1), 0) }, 1.5),
  },
  countFor(sizes) {
    if (hasAttention(sizes) || startsWith(sizes, 3 * WITH_IRISES, 1)) return WITH_IRISES;
    return startsWith(sizes, 3 * MESH, 1) ? MESH : undefined;
  },
  read(outputs) {
    const isRefined = at(outputs, 1).length > 1;
    const presence = at(outputs, isRefined ? REFINED.length + 1 : 1);
    return { score: sigmoid(at(presence, 0)), points: isRefined ? refined(outputs) : at(outputs, 0) };
  },
  // These are the outer corners of the eyes.
  regionOf: (points) =>
    squared({ ...boundsOf(points), angle: angleOf(pointAt(points, 33), pointAt(points, 263), 0) }, 1.5),
  smoothing: {
    image: { cutoff: 0.05, beta: 80 },
    sizeOf(points) {
      const { width, height } = boundsOf(points);
      return (width + height) / 2;
    },
  },
  paths: [
    ...outlineAt(LIPS, 0, 11),
    ...outlineAt(LIPS, 20, 11),
    ...outlineAt(RIGHT_EYE, 0, 9),
    ...outlineAt(LEFT_EYE, 0, 9),
    [46, 53, 52, 65, 55],
    [70, 63, 105, 66, 107],
    [276, 283, 282, 295, 285],
    [300, 293, 334, 296, 336],
    [469, 470, 471, 472, 469],
    [474, 475, 476, 477, 474],
    [10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377, 152],
    [152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109, 10],
  ],
};
