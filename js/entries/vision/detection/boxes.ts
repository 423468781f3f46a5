// Decodes a raw head, which gives scores and offsets for each anchor, as MediaPipe's TensorsToDetectionsCalculator does.
import type { Size } from "../limits.js";
import type { Activation } from "../task-types.js";
import type { Anchors } from "./anchors.js";
import { aroundCentre, type Candidate, hasArea } from "./candidate.js";

/** How an anchor's numbers are to be read. */
export interface Coding {
  boxOrder: "xy" | "yx";
  boxScales: readonly [x: number, y: number, width: number, height: number];
  boxSizes: "linear" | "log";
  activation: Activation;
  hasBackground: boolean;
  /** Where the box starts among an anchor's offsets. */
  boxStart: number;
  /** The same for the keypoints, and how many numbers each takes. */
  keypoints: { count: number; start: number; step: number };
}

export interface RawHead {
  offsets: Float32Array;
  scores: Float32Array;
  anchors: Anchors;
  /** The size of the model's input. */
  input: Size;
}

/** The coding of BlazeFace, and of MediaPipe's palm and pose detectors. Each anchor has `numbers` offsets, in pixels. */
export function blazeCoding({ width, height }: Size, numbers: number): Coding {
  return {
    boxOrder: "xy",
    boxScales: [width, height, width, height],
    boxSizes: "linear",
    activation: "sigmoid",
    hasBackground: false,
    boxStart: 0,
    keypoints: { count: (numbers - 4) / 2, start: 4, step: 2 },
  };
}

function placeOf(
  { offsets, anchors, input }: RawHead,
  coding: Coding,
  row: number,
): Omit<Candidate, "index" | "score"> {
  const start = (row * offsets.length * 4) / anchors.length;
  const [scaleX, scaleY, scaleWidth, scaleHeight] = coding.boxScales;
  const anchor = (index: number) => (anchors[4 * row + index] as number) * (index % 2 ? input.height : input.width);
  const xPlace = coding.boxOrder === "xy" ? 0 : 1;
  const xAt = (pair: number) => offsets[start + pair + xPlace] as number;
  const yAt = (pair: number) => offsets[start + pair + 1 - xPlace] as number;
  const pointAt = (pair: number) => ({
    x: anchor(0) + (xAt(pair) / scaleX) * anchor(2),
    y: anchor(1) + (yAt(pair) / scaleY) * anchor(3),
  });
  const multiple = coding.boxSizes === "log" ? Math.exp : Number;
  const { boxStart, keypoints } = coding;
  const { x, y } = pointAt(boxStart);
  const width = multiple(xAt(boxStart + 2) / scaleWidth) * anchor(2);
  const height = multiple(yAt(boxStart + 2) / scaleHeight) * anchor(3);
  const points = [];
  for (let point = 0; point < keypoints.count; point++) points.push(pointAt(keypoints.start + point * keypoints.step));
  return { row, keypoints: points, ...aroundCentre(x, y, width, height) };
}

/** Gives each anchor whose best class scores `threshold` or more. The arrays must suit the anchors and the coding. */
export function decodeAnchors(head: RawHead, coding: Coding, threshold: number): Candidate[] {
  const { scores, anchors } = head;
  const { activation } = coding;
  const classes = (4 * scores.length) / anchors.length;
  const first = coding.hasBackground ? 1 : 0;
  // A raw score below this cannot pass, so nearly every anchor costs only comparisons. The margin is for rounding.
  const leastLogit = threshold > 0 ? Math.min(Math.log(threshold / Math.max(1 - threshold, 0)), 30) - 1e-3 : -Infinity;
  const candidates: Candidate[] = [];
  for (let row = 0, start = 0; start < scores.length; row++, start += classes) {
    // A softmax is at most the sigmoid of a class's lead over the background.
    let best = activation === "none" ? threshold : leastLogit;
    if (activation === "softmax") best = first ? best + (scores[start] as number) : -Infinity;
    let index = -1;
    for (let each = classes - 1; each >= first; each--) {
      if ((scores[start + each] as number) >= best) best = scores[start + (index = each)] as number;
    }
    if (index < 0) continue;

    let total = activation === "sigmoid" ? 1 + Math.exp(-best) : 0;
    if (activation === "softmax") {
      for (let each = 0; each < classes; each++) total += Math.exp((scores[start + each] as number) - best);
    }
    const score = activation === "none" ? best : 1 / total;
    if (!(score >= threshold)) continue;
    const candidate = { index, score, ...placeOf(head, coding, row) };
    if (hasArea(candidate)) candidates.push(candidate);
  }
  return candidates;
}
