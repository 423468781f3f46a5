import { at } from "../../../util/values.js";
import { angleOf, pointAt, squared, turnedBoundsOf } from "../regions.js";
import { type Kind, startsWith } from "./kind.js";

const LANDMARKS = 21;

/** The wrist and the joints near the palm, which move least. */
const STEADY = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18];

/** MediaPipe's graph gives 90 where radians are read, so a palm's first region leans by 27 degrees. Its answers depend on that. */
const PALM_ANGLE = 90;

/** The model's depths are 0.4 times its other coordinates. */
const DEPTH_SCALE = 2.5;

export const HAND: Kind = {
  plural: "hands",
  detector: {
    keypoints: 7,
    ranges: { 192: [0, 1] },
    overlap: 0.3,
    // The line runs from the wrist to the middle finger.
    regionOf: (box, points) => squared({ ...box, angle: angleOf(at(points, 0), at(points, 2), PALM_ANGLE) }, 2.6, 0.5),
  },
  countFor: (sizes) => (startsWith(sizes, 3 * LANDMARKS, 1, 1, 3 * LANDMARKS) ? LANDMARKS : undefined),
  read: (outputs) => ({
    score: at(at(outputs, 1), 0),
    points: at(outputs, 0).map((value, index) => (index % 3 === 2 ? DEPTH_SCALE * value : value)),
    world: at(outputs, 3),
    rightness: at(at(outputs, 2), 0),
  }),
  regionOf(points) {
    const [index, middle, ring] = [pointAt(points, 5), pointAt(points, 9), pointAt(points, 13)];
    const knuckles = { x: (index.x + 2 * middle.x + ring.x) / 4, y: (index.y + 2 * middle.y + ring.y) / 4 };
    return squared(turnedBoundsOf(points, STEADY, angleOf(pointAt(points, 0), knuckles, Math.PI / 2)), 2, 0.1);
  },
  paths: [
    [0, 1, 2, 3, 4],
    [0, 5, 6, 7, 8],
    [5, 9, 10, 11, 12],
    [9, 13, 14, 15, 16],
    [13, 17],
    [0, 17, 18, 19, 20],
  ],
};
