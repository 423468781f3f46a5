import { expect, test } from "@jest/globals";
import { withModel } from "../support/expectations.js";
import { seeded } from "../support/random.js";
import { writeModel } from "../support/tflite.js";

const NON_MAX_SUPPRESSION_V5 = 121;

function suppression(count, most, settings) {
  const tensors = [
    { name: "boxes", shape: [count, 4] },
    { name: "scores", shape: [count] },
    { dtype: "int32", shape: [], data: Int32Array.of(most) },
    ...settings.map((value) => ({ shape: [], data: Float32Array.of(value) })),
    { name: "chosen", dtype: "int32", shape: [most] },
    { name: "faded", shape: [most] },
    { name: "count", dtype: "int32", shape: [] },
  ];
  const operators = [{ op: NON_MAX_SUPPRESSION_V5, inputs: [0, 1, 2, 3, 4, 5], outputs: [6, 7, 8] }];
  return writeModel({ tensors, inputs: [0, 1], outputs: [6, 7, 8], operators });
}

function overlap(a, b) {
  const area = ([top, left, bottom, right]) => Math.max(bottom - top, 0) * Math.max(right - left, 0);
  const shared = area(a.map((side, i) => (i < 2 ? Math.max(side, b[i]) : Math.min(side, b[i]))));
  return shared / (area(a) + area(b) - shared);
}

/** Takes the best box and fades all the others, again and again. */
function plainSuppression(boxes, scores, most, [limit, least, sigma]) {
  let left = boxes.map((box, index) => ({ box, index, score: scores[index] })).filter(({ score }) => score > least);
  const chosen = [];
  while (left.length > 0 && chosen.length < most) {
    const best = left.reduce((a, b) => (b.score > a.score ? b : a));
    chosen.push(best);
    left = left.filter((other) => {
      if (other === best) return false;
      const share = overlap(best.box, other.box);
      if (sigma > 0) other.score *= Math.exp((-0.5 / sigma) * share ** 2);
      return share < limit && other.score > least;
    });
  }
  return chosen;
}

test.each([
  [3, 3, 0],
  [513, 513, 0],
  [30_001, 21, 0],
  [131, 131, 0.5],
  [3001, 41, 0.25],
])("of %i boxes, at most %i are chosen as a plain loop does, with the sigma %f", (count, most, sigma) => {
  const random = seeded(count);
  const boxes = Array.from({ length: count }, () => {
    const [top, left] = [random.int(0, 200), random.int(0, 200)];
    return [top, left, top + random.int(1, 60), left + random.int(1, 60)];
  });
  // Without fading, many scores are equal, and some are not numbers.
  const draw = () => (sigma > 0 ? random.real(0, 1) : random.chance(0.01) ? NaN : random.int(0, 64) / 64);
  const scores = Float32Array.from(boxes, draw);
  const settings = [0.375, 0.125, sigma];
  const expected = plainSuppression(boxes, scores, most, settings);
  return withModel(suppression(count, most, settings), { backend: "wasm" }, async (model) => {
    const outputs = await model.run([Float32Array.from(boxes.flat()), scores]);
    expect(outputs.count.data[0]).toBe(expected.length);
    expect([...outputs.chosen.data.subarray(0, expected.length)]).toEqual(expected.map(({ index }) => index));
    expected.forEach(({ score }, i) => expect(outputs.faded.data[i]).toBeCloseTo(score, 5));
  });
});
